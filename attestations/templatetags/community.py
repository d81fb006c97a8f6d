"""How the pages of the index show notes and reports without importing them."""

from typing import Any

from django import template
from django.template.loader import render_to_string

from attestations.agreement import NoteCounts, note_counts
from attestations.forms.upload import naming_fields
from attestations.models.attestation import notes_shown_on
from attestations.views.section import first_page, review_reasons, section_context
from runs.models import AnyRun, ComparisonGroup, Import, Operation, Run

register = template.Library()
register.filter("naming_fields", naming_fields)


@register.filter
def added_runs(batch: Import) -> int:
    return sum(batch.report.get(kind, {}).get("new", 0) for kind in ("runs", "servingRuns"))


@register.simple_tag(takes_context=True)
def community_section(context: template.Context, run: AnyRun) -> str:
    """Rendered without the request, so that it cannot reach a session or a CSRF token."""
    has_notes = run.is_public and notes_shown_on(run).exists()
    shown: dict[str, Any] = section_context(run) if has_notes else {"run": run}
    shown["chart_files"] = context.get("chart_files")
    return render_to_string("attestations/section.html", shown)


@register.simple_tag
def operation_notes(operation: Operation) -> str:
    context = {"operation": operation, "page": first_page(operation)}
    return render_to_string("attestations/operation_section.html", context)


@register.simple_tag
def under_review(run: AnyRun) -> str:
    if not (run.is_public and run.reports.exists()):
        return ""
    reasons = review_reasons(run)
    return (
        render_to_string("attestations/under_review.html", {"reasons": reasons}) if reasons else ""
    )


@register.simple_tag
def note_tallies(runs: list[Run], group: ComparisonGroup) -> dict[int, NoteCounts]:
    return dict(note_counts(runs, group.noise_band))


@register.filter
def tally_for(found: dict[int, NoteCounts], run: AnyRun) -> str:
    if run.id not in found:
        return ""
    return render_to_string("attestations/note_counts.html", {"run": run, "counts": found[run.id]})
