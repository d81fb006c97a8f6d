"""The table of cases that a system's page and the comparison of two implementations share."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.queries.cases import Pairing, results_of
from runs.queries.head_to_head import head_to_head
from runs.tables.cases import HeadToHeadFilters
from runs.tables.table import Table
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page

ROWS = 100
MOST_SERIES = 20
# One huge speedup would flatten all other bars.
_FULL_BAR = 4


def case_context(request: HttpRequest, table: Table, cases: Sequence[Pairing]) -> dict[str, Any]:
    """For `suites/_cases.html`. `cases` are all of them, whatever the table's filters keep."""
    titles = {case.title for case in cases}
    figures = [case.speedup or case.score or 0 for case in cases]
    return {
        "cases": Paginator(table.rows, ROWS).get_page(request.GET.get("page")),
        "results": results_of(cases),
        "one_title": titles.pop() if len(titles) == 1 and len(cases) > 1 else "",
        "full_bar": min(max([1, *figures]), _FULL_BAR),
    }


@require_safe
@public_page
def implementation_comparison(request: HttpRequest) -> HttpResponse:
    filters = HeadToHeadFilters.read(request.GET)
    context: dict[str, Any] = {"a": filters.a, "b": filters.b}
    if not (filters.a and filters.b):
        return render_page(request, "suites/implementations.html", context)
    result = head_to_head(filters.a, filters.b)
    setup = result.chosen(filters.series)
    filters.series = result.setups.index(setup) + 1
    table = filters.table(result, setup)
    if wants_file(request):
        return table_file(request, table)
    others = [(number, each) for number, each in enumerate(result.setups, 1) if each is not setup]
    context |= {"result": result, "series": setup, "others": others[:MOST_SERIES]}
    context |= case_context(request, table, setup.cases)
    return render_page(request, "suites/implementations.html", context, table=table)
