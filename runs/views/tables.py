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
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from runs.models import ComparisonGroup, Coverage, Record, Run, Win, load_manifests
from runs.policy.names import slugify
from runs.queries.urls import absolute_url
from runs.views.rendering import requested_page

Row = Sequence[Any]
MOST_FIGURES = 100
_TO_ITS_RUN = {
    ComparisonGroup: ("leader",),
    Record: ("run",),
    Win: ("group", "leader"),
    Coverage: ("main_group", "leader"),
}

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff\ufffe\uffff]+")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+\-@＝＋－＠])""")
_MARKUP = re.compile(r"[\\`*_\[\]|~$@#{}]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Address(str):
    """A path on this site, which a table gives as a full address."""


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()


def wants_table(request: HttpRequest) -> bool:
    wanted = request.GET.get("format", "")
    if wanted not in ("", "html", "csv", "md"):
        raise BadRequest("format: must be csv or md.")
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


def _for_spreadsheet(text: str) -> str:
    return _FORMULA.sub(r"\1'", text)


def _for_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)


def markdown_text(text: str) -> str:
    return _for_markdown(one_line(text))


def table_response(
    request: HttpRequest,
    name: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    caveats: Sequence[str] = (),
) -> HttpResponse:
    """For a request that `wants_table`. Numbers stay exact, and None is an empty cell."""
    is_csv = request.GET.get("format") == "csv"
    escape = _for_spreadsheet if is_csv else _for_markdown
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


def _run_of(row: Any) -> Run | None:
    for step in _TO_ITS_RUN.get(type(row), ()):
        row = row and getattr(row, step)
    return row if isinstance(row, Run) else None


def source_columns(runs: Sequence[Run | None]) -> tuple[list[str], list[list[float | None]]]:
    """Headings for the figures that sources state beside a result, and each run's."""
    load_manifests(*(run for run in runs if run and run.source_native))
    figures: list[dict[str, float]] = [
        run.spec["sourceNative"].get("metrics", {}) if run and run.source_native else {}
        for run in runs
    ]
    commonest = Counter(key for each in figures for key in each).most_common(MOST_FIGURES)
    keys = sorted(key for key, _ in commonest)
    return [f"source_{key}" for key in keys], [[*map(each.get, keys)] for each in figures]


def listed_table(
    request: HttpRequest,
    name: str,
    columns: dict[str, Callable[[Any], Any]],
    rows: Sequence[Any],
    run_of: Callable[[Any], Run | None] = _run_of,
    caveats: Sequence[str] = (),
) -> HttpResponse:
    """Where rows stand for runs, their source's own figures follow the columns."""
    names, figures = source_columns([run_of(row) for row in rows])
    cells = (
        [*(read(row) for read in columns.values()), *stated]
        for row, stated in zip(rows, figures, strict=True)
    )
    return table_response(request, name, [*columns, *names], cells, caveats)


def paged_table(
    request: HttpRequest,
    name: str,
    columns: dict[str, Callable[[Any], Any]],
    rows: QuerySet[Any],
    order: Sequence[str],
    arrange: Callable[[list[Any]], list[Any]] = list,
    caveats: Sequence[str] = (),
) -> HttpResponse:
    """As many rows as an API page holds; a `Link` header leads to the rest.

    `arrange` is for a page that shows its rows in another order than it fetches them in.
    """
    page = requested_page(request, rows, order, size=settings.LIMITS.api_page_rows)
    response = listed_table(request, name, columns, arrange(page.rows), caveats=caveats)
    if page.next:
        query = request.GET.copy()
        query.pop("before", None)
        query["after"] = page.next
        path = request.get_full_path().partition("?")[0]
        response["Link"] = f'<{absolute_url(request, path)}?{query.urlencode()}>; rel="next"'
    return response
