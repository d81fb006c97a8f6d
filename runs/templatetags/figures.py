"""Filters for figures, dates and links. Built in, so templates need not load them."""

from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from django import template
from django.template.defaultfilters import pluralize
from django.utils.html import conditional_escape, escape
from django.utils.safestring import mark_safe

from runs.manifests.canonical import hex_of
from runs.policy import noise, ranking, units
from runs.policy.caveats import MEASURED_ANOTHER_WAY
from runs.policy.evidence import Level
from runs.policy.frozen import cell_text
from runs.policy.states import SELF_PUBLISHED
from runs.tables.column import Column

register = template.Library()
register.filter("as", cell_text)
register.filter("format_value", units.format_value)
register.filter("ratio", units.format_ratio)
register.filter("gap", noise.format_gap)
register.filter("hex", hex_of)
register.filter("rank_of", ranking.rank_text)


@register.filter
def value_in(row: Any, column: Column) -> Any:
    return column.read(row)


@register.filter
def cell(row: Any, column: Column) -> str:
    return cell_text(column.read(row), column.kind, getattr(row, "unit", ""))


@register.filter
def brief_rank_of(rank: int | None, size: int) -> str:
    return ranking.rank_text(rank, size, brief=True)


@cache
def _partial(name: str) -> template.Template:
    return template.Engine.get_default().get_template(f"runs/_inline.html#{name}")


def inline(partial: str, **context: Any) -> str:
    return _partial(partial).render(template.Context(context))


# For those that recur from row to row or from page to page. Typed, as safe text equals plain text.
common = lru_cache(maxsize=4096, typed=True)(inline)


@register.filter
def figure(value: float | None, unit: str) -> str:
    """`416.2 µs`, with the unit set back. Nothing measured is a dash, never a zero."""
    if value is None:
        return "–"
    digits, name = units.figure_parts(value, unit)
    return escape(digits) + common("unit", name=name)


@register.filter
def count(number: int) -> str:
    return f"{number:,}"


@register.filter
def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


@register.filter
def after(value: Any, separator: str) -> str:
    """For an optional part of a phrase: nothing, or the separator and the value."""
    return f"{separator}{value}" if value else ""


@register.filter
def assignments(sizes: dict[str, int]) -> str:
    return ", ".join(f"{name}={size}" for name, size in sizes.items())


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
    return common("link", url=row.get_absolute_url(), text=str(text or row))


@register.filter
def outside_link(url: str, text: str = "") -> str:
    """A link only for a web address; any other URI stays text."""
    if not url.startswith(("https://", "http://")):
        return conditional_escape(text or url)
    return common("outside-link", url=url, text=text or url)


@register.filter
def marks(run: Any) -> str:
    """Badges for whatever a reader of a table must not miss about a run."""
    if run.status == run.good_status and not run.states:
        return ""
    badges = [(state.tone, state.section, state.name) for state in run.states]
    if run.status != run.good_status:
        badges.insert(0, ("bad", "ranks", words(run.status)))
    return mark_safe("".join(common("badge", tone=t, to=to, text=text) for t, to, text in badges))


@register.filter
def if_self_published(run: Any) -> str:
    """Its label as plain words, for a sentence or the inside of a link."""
    return f" ({SELF_PUBLISHED.name})" if SELF_PUBLISHED in run.states else ""


@register.simple_tag
def self_published_badge() -> str:
    """For something other than a run, all of whose runs are."""
    state = SELF_PUBLISHED
    return common("badge", tone=state.tone, to=state.section, text=state.name)


@register.simple_tag
def measured_another_way() -> str:
    return MEASURED_ANOTHER_WAY


@register.filter
def evidence_badge(run: Any, prefix: str = "") -> str:
    tone = "good" if run.evidence >= Level.VERIFIED else ""
    return common("badge", tone=tone, to="evidence", text=f"{prefix}{run.evidence_word}")


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `mapping.items` would find a key that is called `items` first."""
    return list(mapping.items())
