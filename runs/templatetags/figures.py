"""Filters for figures, dates and links. Built in, so templates need not load them."""

import html
from datetime import datetime
from typing import Any

from django import template
from django.utils.html import conditional_escape, format_html, format_html_join
from django.utils.safestring import mark_safe

from runs.manifests.canonical import hex_of
from runs.policy import noise, units
from runs.policy.evidence import Level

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


_BADGE = ' <a class="badge {}" href="/methodology#{}">{}</a>'


@register.filter
def marks(run: Any) -> str:
    """Badges for whatever a reader of a table must not miss about a run."""
    states = (
        (run.status != "passed", "bad", "ranks", run.status.replace("_", " ")),
        (run.retracted_at, "bad", "corrections", "retracted"),
        (run.superseded_by_id, "warn", "corrections", "superseded"),
        (run.held, "bad", "checks", "held"),
        (run.flag_count and not run.held, "warn", "checks", "flagged"),
        (run.disputed, "warn", "reruns", "disputed"),
        (run.exposed, "warn", "advisories", "exposed"),
    )
    return format_html_join("", _BADGE, (badge for applies, *badge in states if applies))


@register.filter
def evidence_badge(run: Any, prefix: str = "") -> str:
    tone = "good" if run.evidence >= Level.VERIFIED else ""
    return format_html(_BADGE, tone, "evidence", f"{prefix}{run.evidence_word}")


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `mapping.items` would find a key that is called `items` first."""
    return list(mapping.items())


# A template loop costs several times as much, and these loops would dominate the busiest pages.


@register.filter
def cells(values: list[Any]) -> str:
    texts = ("–" if value is None else str(value) for value in values)
    return mark_safe("".join(f"<td>{html.escape(text)}</td>" for text in texts))


@register.filter
def aligned_rows(fields: list[tuple[str, list[str], bool]]) -> str:
    same = '<tr><th scope="row">{}</th>{}</tr>'
    marked = (
        '<tr class="differs"><th scope="row">{} <span class="badge warn">differs</span></th>{}</tr>'
    )
    rows = (
        (marked if differs else same).format(html.escape(label), cells(texts))
        for label, texts, differs in fields
    )
    return mark_safe("\n".join(rows))


@register.filter
def tick_marks(places: list[float]) -> str:
    line = '<line class="tick" x1="{0:g}%" x2="{0:g}%" y1="28" y2="44"/>'
    return mark_safe("".join(map(line.format, places)))


@register.filter
def argument_rows(arguments: list[tuple[str, ...]]) -> str:
    row = (
        '<tr><td class="tight"><code>{1}</code></td><td>{0}</td><td class="tight">{2}</td>'
        '<td class="tight"><code>{3}</code> <span class="unit">{4}</span></td></tr>'
    )
    return mark_safe("\n".join(row.format(*map(html.escape, each)) for each in arguments))


@register.filter
def case_rows(table: Any) -> str:
    rows = []
    for number, case in enumerate(table.cases, 1):
        stated = (case.bound, case.baseline) if table.has_bounds else ()
        bounds = "".join(f"<td>{figure(time, 'ns')}</td>" for time in stated)
        rows.append(f"<tr>{cells([number, *case.sizes])}{bounds}</tr>")
    return mark_safe("\n".join(rows))


@register.filter
def fact_rows(fields: list[tuple[str, str, bool]]) -> str:
    rows = (
        f"<dt>{html.escape(label)}</dt>"
        f"<dd>{outside_link(text) if is_link else html.escape(text)}</dd>"
        for label, text, is_link in fields
    )
    return mark_safe("\n".join(rows))
