"""How the pages of the index show notes and reports without importing them."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join

from attestations.agreement import Tally, tallies
from attestations.forms.upload import naming_fields
from attestations.views.section import Activity, activity_on, review_reasons, section_context
from runs.models import ComparisonGroup, Run

register = template.Library()
register.filter("naming_fields", naming_fields)


def _activity(context: template.Context, run: Run) -> Activity:
    """Kept for the length of the render, across included templates."""
    kept: Any = context.render_context.dicts[0]
    if (key := ("community", run.id)) not in kept:
        kept[key] = activity_on(run)
    return kept[key]


@register.simple_tag(takes_context=True)
def community_section(context: template.Context, run: Run) -> str:
    """Rendered without the request, so that it cannot reach a session or a CSRF token."""
    shown = section_context(run) if _activity(context, run).has_notes else {"run": run}
    return render_to_string("attestations/section.html", shown)


@register.simple_tag(takes_context=True)
def under_review(context: template.Context, run: Run) -> str:
    if not _activity(context, run).is_under_review:
        return ""
    return render_to_string("attestations/under_review.html", {"reasons": review_reasons(run)})


@register.simple_tag
def note_tallies(runs: Iterable[Run], group: ComparisonGroup) -> dict[int, Tally]:
    return dict(tallies(runs, group.noise_band))


@register.filter
def tally_for(found: dict[int, Tally], run: Run) -> str:
    if not (tally := found.get(run.id)):
        return ""
    counts = ((tally.agree, "agree"), (tally.disagree, "disagree"), (tally.other, "other"))
    words = format_html_join(", ", "{} {}", (count for count in counts if count[0]))
    return format_html('<small><a href="/runs/{}#community">Notes: {}</a></small>', run.hex, words)


@register.filter
def user_link(url: str) -> str:
    if not url.lower().startswith(("https://", "http://")):
        return url
    return format_html('<a href="{}" rel="ugc nofollow noopener">{}</a>', url, url)
