"""Filters for figures, dates and links. Built in, so templates need not load them."""

from datetime import datetime
from typing import Any

from django import template
from django.utils.html import conditional_escape, format_html, format_html_join
from django.utils.safestring import mark_safe

from runs.manifests.canonical import hex_of
from runs.policy import noise, units

register = template.Library()
register.filter("format_value", units.format_value)
register.filter("ratio", units.format_ratio)
register.filter("gap", noise.format_gap)
register.filter("hex", hex_of)


@register.filter
def figure(value: float | None, unit: str) -> str:
    """`416.2 µs`, with the unit set back. Nothing measured is a dash, never a zero."""
    if value is None:
        return "–"
    return format_html('{} <span class="unit">{}</span>', *units.figure_parts(value, unit))


@register.filter
def count(number: int) -> str:
    return f"{number:,}"


@register.filter
def day(moment: datetime) -> str:
    return moment.date().isoformat()


@register.filter
def short(digest: str) -> str:
    return hex_of(digest)[:12]


@register.filter
def words(token: str) -> str:
    return token.replace("_", " ")


@register.filter
def better(unit: str) -> str:
    return noise.comparatives(unit)[0]


@register.filter
def worse(unit: str) -> str:
    return noise.comparatives(unit)[1]


@register.filter
def link(row: Any, text: str | None = None) -> str:
    """A row's name, linked if it has a page."""
    if not row:
        return conditional_escape(text or "")
    if not hasattr(row, "get_absolute_url"):
        return conditional_escape(text or row)
    return format_html('<a href="{}">{}</a>', row.get_absolute_url(), text or row)


@register.filter
def outside_link(url: str, text: str = "") -> str:
    """A link only for a web address; any other URI stays text."""
    if not url.startswith(("https://", "http://")):
        return conditional_escape(text or url)
    return format_html('<a href="{}" rel="nofollow noopener">{}</a>', url, text or url)


@register.filter
def marks(run: Any) -> str:
    """Badges for whatever a reader of a table must not miss about a run."""
    states = (
        (run.status != "passed", "bad", run.status.replace("_", " ")),
        (run.retracted_at, "bad", "retracted"),
        (run.superseded_by_id, "warn", "superseded"),
        (run.held, "bad", "held"),
        (run.flag_count and not run.held, "warn", "flagged"),
        (run.disputed, "warn", "disputed"),
    )
    shown = ((tone, text) for applies, tone, text in states if applies)
    return format_html_join("", ' <span class="badge {}">{}</span>', shown)


@register.filter
def cells(sizes: list[int | None]) -> str:
    """A row of integers; a template loop over a large suite's cells would dominate its page."""
    return mark_safe("".join(f"<td>{'–' if size is None else int(size)}</td>" for size in sizes))
