"""Any table as CSV or Markdown, in which text never becomes a formula or markup."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.utils.encoding import escape_uri_path

from runs.models import Run, load_manifests
from runs.policy.names import slugify
from runs.policy.plain_text import for_spreadsheet, one_line
from runs.queries.paging import BadCursor
from runs.queries.urls import absolute_url
from runs.tables.column import Address, value_at
from runs.tables.table import Table

MOST_FIGURES = 100

_MARKUP = re.compile(r"[\\`*_\[\]|~$@#{}]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def wants_file(request: HttpRequest) -> bool:
    """Whether it asks for the page's table. `render_page` answers one that asks for a chart."""
    wanted = request.GET.get("format", "")
    if wanted not in ("", "html", "csv", "md", "svg"):
        raise BadRequest("format: must be csv or md, or svg for a chart.")
    return wanted in ("csv", "md")


def _cell(request: HttpRequest, value: Any, escape: Callable[[str], str]) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, Address):
        return absolute_url(request, value)
    return escape(one_line(str(value)))


def _for_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)


def markdown_text(text: str) -> str:
    return _for_markdown(one_line(text))


def file_of_lines(
    request: HttpRequest,
    name: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    caveats: Sequence[str] = (),
) -> HttpResponse:
    """For a request that `wants_file`. Numbers stay exact, and None is an empty cell."""
    is_csv = request.GET.get("format") == "csv"
    escape = for_spreadsheet if is_csv else _for_markdown
    if is_csv and caveats:
        # CSV has no comments. A last column troubles no reader, and stays with a copied row.
        columns = [*columns, "caveats"]
        rows = ([*row, " ".join(caveats)] for row in rows)
    lines = [[_cell(request, value, escape) for value in row] for row in (columns, *rows)]
    if is_csv:
        text = io.StringIO()
        csv.writer(text).writerows(lines)
        response = HttpResponse(text.getvalue(), content_type="text/csv; charset=utf-8")
        response["Content-Disposition"] = f'attachment; filename="{slugify(name, 80)}.csv"'
    else:
        lines.insert(1, ["---"] * len(columns))
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        body += "".join(f"\n{markdown_text(caveat)}\n" for caveat in caveats)
        response = HttpResponse(body, content_type="text/markdown; charset=utf-8")
    response["X-Robots-Tag"] = "noindex"
    return response


def _source_figures(run: Run | None) -> dict[str, float]:
    return run.spec["sourceNative"].get("metrics", {}) if run and run.source_native else {}


def source_columns(runs: Sequence[Run | None]) -> tuple[list[str], list[list[float | None]]]:
    """Headings for the figures that sources state beside a result, and each run's."""
    load_manifests(*(run for run in runs if run and run.source_native))
    stated = [_source_figures(run) for run in runs]
    counts = Counter(key for figures in stated for key in figures)
    keys = sorted(key for key, _ in counts.most_common(MOST_FIGURES))
    cells = [[figures.get(key) for key in keys] for figures in stated]
    return [f"source_{key}" for key in keys], cells


def table_file(
    request: HttpRequest, table: Table, arrange: Callable[[list[Any]], list[Any]] = list
) -> HttpResponse:
    """Of a queryset, as many rows as an API page holds; a `Link` header leads to the rest.

    `arrange` is for a page that shows its rows in another order than it fetches them in.
    """
    table.filters.insist()
    rows, onward = table.rows, None
    if table.order:
        after, before = request.GET.get("after", ""), request.GET.get("before", "")
        try:
            page = table.page(settings.LIMITS.api_page_rows, after=after, before=before)
        except BadCursor as error:
            # Starting over, as a page does, would give a script the same rows twice.
            raise BadRequest(str(error)) from None
        rows, onward = arrange(page.rows), page.next
    columns = [column for column in table.columns if column.in_files]
    runs = [None if table.run is None else value_at(row, table.run) for row in rows]
    source_names, source_cells = source_columns(runs)
    names = [column.name for column in columns] + source_names
    lines = (
        [column.read(row) for column in columns] + stated
        for row, stated in zip(rows, source_cells, strict=True)
    )
    response = file_of_lines(request, table.name, names, lines, table.caveats)
    if onward:
        query = request.GET.copy()
        query.pop("before", None)
        query["after"] = onward
        address = absolute_url(request, escape_uri_path(request.path))
        response["Link"] = f'<{address}?{query.urlencode()}>; rel="next"'
    return response
