"""Figures of scoreboards, and the wins within a device or source."""

from typing import Any
from urllib.parse import urlencode

from django import template

from runs.models import Hardware, Source
from runs.policy.caveats import OWN_ORDER
from runs.policy.frozen import cell_text
from runs.policy.states import STATES, RunState
from runs.queries import projects

register = template.Library()
register.filter("as", cell_text)
LEADING = 8


@register.filter
def with_states(counts: dict[str, int]) -> list[tuple[RunState, int]]:
    return [(state, counts[state.name]) for state in STATES if state.name in counts]


@register.simple_tag
def whose_order() -> str:
    """For a list that gives places on several boards."""
    return OWN_ORDER


@register.inclusion_tag("runs/_wins_within.html")
def wins_within(hardware: Hardware | None = None, source: Source | None = None) -> dict[str, Any]:
    leading = projects.win_counts(hardware, source).order_by(*projects.MOST_WINS_FIRST)[:LEADING]
    rows = [row for row in leading if row.wins]
    query = urlencode(projects.slugs_of(hardware, source))
    return {"rows": rows, "query": query, "most": max((row.clear for row in rows), default=0)}
