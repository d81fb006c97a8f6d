"""What all page views share."""

import re
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.db.models import QuerySet
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponsePermanentRedirect,
    HttpResponseRedirect,
    QueryDict,
)
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.cache import patch_vary_headers
from django.utils.encoding import escape_uri_path

from runs.models import Run, ServingRun, Tombstone
from runs.queries.lookup import Withdrawn, find_run, find_serving_run
from runs.queries.paging import PAGE_ROWS, BadCursor, Page, page_of
from runs.tables.table import Table
from runs.views.chart_files import ChartFiles

# A route's arguments, to give a `run_view` a serving run.
SERVING = {"find": find_serving_run}
# Proxies refuse a response whose headers pass a few kilobytes.
_LONGEST_QUERY = 2000


def render_page(
    request: HttpRequest,
    template: str,
    context: dict[str, Any],
    *,
    partials: Sequence[str] = (),
    status: int = 200,
    json: bool | str = False,
    table: Table | None = None,
) -> HttpResponse:
    """An htmx request whose target's id is in `partials` gets only the partial of that name.

    A page with a `table` or with `json=True` announces the same route under the API as its data.
    `json` may also be another path. With `format=svg`, the answer is one of the page's charts.
    """
    json_url = _same_route_as_json(request, table) if table or json is True else json
    file_query = _file_query(request, table)
    chart_files = ChartFiles(request, file_query)
    context = {
        "json_url": json_url,
        "table": table,
        "file_query": file_query,
        "chart_files": chart_files,
        "export_rows": settings.LIMITS.api_page_rows,
        **context,
    }
    if request.GET.get("format") == "svg" and request.method != "POST" and status == 200:
        if table:
            table.filters.insist()
        # The page offers its charts as it draws them.
        render_to_string(template, context, request)
        return chart_files.response()
    htmx = getattr(request, "htmx", None)
    if htmx and not htmx.history_restore_request and htmx.target in partials:
        template = f"{template}#{htmx.target}"
    response = render(request, template, context, status=status)
    patch_vary_headers(response, ["HX-Request", "HX-Target"])
    if json_url:
        response["Link"] = f'<{json_url}>; rel="alternate"; type="application/json"'
    return response


def _file_query(request: HttpRequest, table: Table | None) -> QueryDict:
    """For links to the table's files, which refuse a filter that the page ignored."""
    query = request.GET.copy()
    if table:
        for name in table.filters.ignored:
            query.pop(name, None)
    return query


def _json_query(request: HttpRequest, table: Table | None) -> str:
    """It asks for the rows that the page shows, in their order."""
    if table:
        chosen = table.filters.chosen
        return urlencode(chosen | {"sort": "top"} if table.steady_order else chosen)
    stated = [
        (name, value)
        for name, values in request.GET.lists()
        for value in values
        if value and name not in ("after", "before", "format")
    ]
    return urlencode(stated)


def _same_route_as_json(request: HttpRequest, table: Table | None) -> str:
    path = re.sub(r"^/gpus\b", "/hardware", escape_uri_path(request.path))
    query = _json_query(request, table)
    path = reverse("api:api-root") + path.removeprefix("/")
    return f"{path}?{query}" if 0 < len(query) <= _LONGEST_QUERY else path


def redirect_keeping_query(
    request: HttpRequest, path: str, *, permanent: bool = False
) -> HttpResponse:
    """A browser keeps a permanent redirect for good, so none may follow from a slug or a merge."""
    redirect = HttpResponsePermanentRedirect if permanent else HttpResponseRedirect
    return redirect(f"{path}?{request.GET.urlencode()}" if request.GET else path)


def _requested(request: HttpRequest, prefix: str, fetch: Callable[..., Page]) -> Page:
    """Reads `after` and `before`, behind a `prefix` where a page has several lists.

    A cursor that has gone stale gives the first page.
    """
    after = request.GET.get(f"{prefix}after", "")
    before = request.GET.get(f"{prefix}before", "")
    try:
        return fetch(after=after, before=before)
    except BadCursor:
        return fetch()


def requested_page(
    request: HttpRequest,
    rows: QuerySet[Any],
    order: Sequence[str],
    *,
    prefix: str = "",
    size: int = PAGE_ROWS,
) -> Page:
    return _requested(request, prefix, partial(page_of, rows, order, size=size))


def table_page(request: HttpRequest, table: Table, size: int = PAGE_ROWS, prefix: str = "") -> Page:
    return _requested(request, prefix, partial(table.page, size))


def tombstone(request: HttpRequest, run: Run | ServingRun | Tombstone) -> HttpResponse:
    return render(request, "runs/tombstone.html", {"run": run}, status=410)


def run_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Turns a route's `ref` into the run: 404, 410, or a redirect to the permalink's form."""

    @wraps(view)
    def with_run(
        request: HttpRequest, ref: str, find: Callable[[str], Any] = find_run, **arguments: Any
    ) -> HttpResponse:
        try:
            run = find(ref)
        except Withdrawn as gone:
            return tombstone(request, gone.run)
        if ref != run.hex and request.method in ("GET", "HEAD") and request.resolver_match:
            path = reverse(request.resolver_match.view_name, kwargs={"ref": run.hex, **arguments})
            return redirect_keeping_query(request, path, permanent=True)
        return view(request, run, **arguments)

    return with_run
