from datetime import UTC, datetime

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router
from ninja.errors import HttpError

from runs.api.paging import Paging
from runs.api.schemas.problem import problems
from runs.api.schemas.runs import Citations, RunDetail, RunPage
from runs.api.serializers import Json, run_detail, run_row, url_of
from runs.caching import public_page
from runs.manifests.kinds.run import STATUSES
from runs.models.run_queryset import NEWEST_FIRST
from runs.queries.citation import Citation
from runs.queries.lookup import find_run
from runs.queries.run_list import filtered_runs

router = Router(tags=["runs"])
router.add_decorator(public_page, mode="view")


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise HttpError(400, "since: must be an ISO 8601 date or instant.") from None


@router.get("/runs", response=RunPage)
def list_runs(
    request: HttpRequest,
    paging: Query[Paging],
    operation: str = "",
    hardware: str = "",
    source: str = "",
    project: str = "",
    status: str = "",
    since: str = "",
) -> Json:
    """Runs, the most recently observed first. Failed runs are listed too."""
    if status not in ("", "failed", *STATUSES):
        raise HttpError(400, f"status: must be failed, or one of {', '.join(STATUSES)}.")
    runs = filtered_runs(
        operation=operation,
        hardware=hardware,
        source=source,
        project=project,
        status=status,
        since=_moment(since) if since else None,
    )
    return paging.page(request, "runs", runs, NEWEST_FIRST, run_row)


@router.get("/runs/{ref}", response={200: RunDetail, **problems(410)})
def get_run(request: HttpRequest, ref: str) -> Json:
    """One run, by digest, a unique prefix of 8 or more digits, or a catalog UUID."""
    return run_detail(request, find_run(ref))


@router.get("/runs/{ref}/cite", response={200: Citations, **problems(410)})
def cite_run(request: HttpRequest, ref: str) -> Json:
    """The run's citation as text, BibTeX and CSL-JSON, with its rank as of today."""
    run = find_run(ref)
    citation = Citation(run, url_of(request, run), timezone.now().date())
    return {"text": citation.text, "bibtex": citation.bibtex, "csl": citation.csl}
