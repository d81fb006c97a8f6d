"""The wins within a device or source."""

from typing import Any
from urllib.parse import urlencode

from django import template

from runs.models import Hardware, Source
from runs.queries import projects

register = template.Library()
LEADING = 8


@register.inclusion_tag("runs/_wins_within.html")
def wins_within(hardware: Hardware | None = None, source: Source | None = None) -> dict[str, Any]:
    leading = projects.win_counts(hardware, source).order_by(*projects.MOST_WINS_FIRST)[:LEADING]
    rows = [row for row in leading if row.wins]
    query = urlencode(projects.slugs_of(hardware, source))
    return {"rows": rows, "query": query, "most": max((row.clear for row in rows), default=0)}
