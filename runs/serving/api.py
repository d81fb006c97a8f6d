"""Serving runs. They are never in `/runs`."""

from django.http import HttpRequest
from ninja import Query, Router

from runs.api.lifecycle import Citations, citation_of
from runs.api.paging import Paged, Paging
from runs.api.problem import problems
from runs.caching import public_page
from runs.models import ServingRun
from runs.models.run_queryset import NEWEST_FIRST
from runs.policy.permalinks import whole_digest
from runs.queries.citation import Citation
from runs.queries.lookup import find_serving_run
from runs.serving.queries import holdings
from runs.serving.queries.details import find_board
from runs.serving.schemas import ServingRunDetail, ServingRunRow
from runs.serving.tables import HoldingFilters, ServingFilters, ServingResult, WishFilters
from runs.tables.shape import Json, Shape

router = Router(tags=["serving"])
router.add_decorator(public_page, mode="view")


class ServingResults(Shape):
    results: list[ServingResult]


@router.get("/serving", response=ServingResults)
def list_serving_results(request: HttpRequest, filters: Query[ServingFilters]) -> Json:
    """The ranked configurations of each group. A model's groups come best leader first."""
    weighed = filters.weigh(filters.narrowed(holdings.holdings()))
    return {"results": filters.table(weighed.passing, weighed.caveats).rows}


@router.get("/serving-groups/{key}", response=ServingResults)
def get_serving_group(request: HttpRequest, key: str, filters: Query[WishFilters]) -> Json:
    """One group's ranked configurations. `/serving-runs?group=` has all its runs."""
    return {"results": filters.table([find_board(key, filters.wishes)]).rows}


class ServingRunPage(Paged):
    runs: list[ServingRunRow]


@router.get("/serving-runs", response=ServingRunPage)
def list_serving_runs(
    request: HttpRequest,
    paging: Query[Paging],
    filters: Query[HoldingFilters],
    source: str = "",
    group: str = "",
) -> Json:
    """Serving runs, the most recently observed first. Ranks are by each group's main metric."""
    runs = ServingRun.objects.public()
    if filters.chosen:
        runs = holdings.runs_in(filters.narrowed(holdings.holdings_among(runs)))
    if source:
        runs = runs.filter(source__slug=source)
    if group:
        runs = runs.filter(group__key=whole_digest(group) or "")
    return paging.page_of_list("runs", runs.with_context(), NEWEST_FIRST)


@router.get("/serving-runs/{ref}", response={200: ServingRunDetail, **problems(410)})
def get_serving_run(request: HttpRequest, ref: str) -> ServingRun:
    """One serving run, by digest, a unique prefix of 8 or more digits, or a catalog UUID."""
    return find_serving_run(ref)


@router.get("/serving-runs/{ref}/cite", response={200: Citations, **problems(410)})
def cite_serving_run(request: HttpRequest, ref: str) -> Citation:
    """The run's citation as text, BibTeX and CSL-JSON, with its rank as of today."""
    return citation_of(request, find_serving_run(ref))
