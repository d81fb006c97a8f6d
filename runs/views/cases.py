"""The table of cases that a system's page and the comparison of two implementations share."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.queries.case_columns import case_columns
from runs.queries.cases import ORDERS, Case, arranged, results_of
from runs.queries.head_to_head import head_to_head
from runs.views.rendering import render_page
from runs.views.tables import Address, listed_table, wants_table

ROWS = 100
MOST_SERIES = 20
# One huge speedup would flatten all other bars.
_FULL_BAR = 4


def _wanted(request: HttpRequest, cases: Sequence[Case]) -> list[Case]:
    return arranged(cases, request.GET.get("sort", ""), request.GET.get("result", ""))


def case_table(request: HttpRequest, cases: Sequence[Case]) -> dict[str, Any]:
    """The context of `suites/_cases.html`."""
    sort, titles = request.GET.get("sort", ""), {case.title for case in cases}
    figures = [figure for case in cases if (figure := case.speedup or case.score)]
    return {
        "cases": Paginator(_wanted(request, cases), ROWS).get_page(request.GET.get("page")),
        "results": results_of(cases),
        "sort": sort if sort in ORDERS else "problem",
        "one_title": titles.pop() if len(titles) == 1 and len(cases) > 1 else "",
        "full_bar": min(max([1, *figures]), _FULL_BAR),
    }


def case_download(
    request: HttpRequest,
    name: str,
    cases: Sequence[Case],
    names: Sequence[str],
    caveats: Sequence[str],
) -> HttpResponse:
    def address(side: int) -> Any:
        return lambda case: (run := case.runs[side]) and Address(run.get_absolute_url())

    columns = {column.name: column.read for column in case_columns(names)}
    columns |= {
        heading: address(n) for n, heading in enumerate(("url", "baseline_url")[: len(names)])
    }
    rows = _wanted(request, cases)
    return listed_table(request, name, columns, rows, lambda case: case.runs[0], caveats)


@require_safe
@public_page
def implementation_comparison(request: HttpRequest) -> HttpResponse:
    first, second = request.GET.get("a", "").strip(), request.GET.get("b", "").strip()
    context: dict[str, Any] = {"a": first, "b": second}
    if first and second:
        result = head_to_head(first, second)
        series = result.chosen(request.GET.get("series", ""))
        if wants_table(request):
            return case_download(
                request, " against ".join(series.names), series.cases, series.names, result.caveats
            )
        others = [(n, each) for n, each in enumerate(result.series, 1) if each is not series]
        context |= {"result": result, "series": series, "others": others[:MOST_SERIES]}
        context |= case_table(request, series.cases)
    return render_page(request, "suites/implementations.html", context, json=bool(first and second))
