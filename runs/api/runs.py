from django.http import HttpRequest
from ninja import Query, Router

from runs.api.lifecycle import Citations, citation_of
from runs.api.paging import Paged, Paging
from runs.api.problem import problems
from runs.api.run_schemas import RunDetail
from runs.caching import public_page
from runs.queries.citation import Citation
from runs.queries.dossier import Dossier
from runs.queries.lookup import find_run
from runs.queries.trust import Trust
from runs.tables.runs import RunFilters, RunRow
from runs.tables.shape import Json

router = Router(tags=["runs"])
router.add_decorator(public_page, mode="view")


class RunPage(Paged):
    runs: list[RunRow]


@router.get("/runs", response=RunPage)
def list_runs(request: HttpRequest, paging: Query[Paging], filters: Query[RunFilters]) -> Json:
    """Runs, the most recently observed first. Failed runs are listed too."""
    return paging.page("runs", filters.table())


@router.get("/runs/{ref}", response={200: RunDetail, **problems(410)})
def get_run(request: HttpRequest, ref: str) -> Trust:
    """One run, by digest, a unique prefix of 8 or more digits, or a catalog UUID."""
    return Trust(Dossier(find_run(ref)))


@router.get("/runs/{ref}/cite", response={200: Citations, **problems(410)})
def cite_run(request: HttpRequest, ref: str) -> Citation:
    """The run's citation as text, BibTeX and CSL-JSON, with its rank as of today."""
    return citation_of(request, find_run(ref))
