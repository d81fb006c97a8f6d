from datetime import UTC, datetime

from django.conf import settings
from django.http import HttpRequest
from ninja import Query, Router
from ninja.errors import HttpError

from runs.api.serializers import Json, run_detail, run_row
from runs.manifests.kinds.run import STATUSES
from runs.models.run import NEWEST_FIRST
from runs.queries.lookup import find_run
from runs.queries.paging import page_of
from runs.queries.run_list import filtered_runs

router = Router(tags=["runs"])


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise HttpError(400, "since: must be an ISO 8601 date or instant.") from None


@router.get("/runs")
def list_runs(
    request: HttpRequest,
    operation: str = "",
    hardware: str = "",
    source: str = "",
    project: str = "",
    status: str = "",
    since: str = "",
    limit: int = Query(100, ge=1, le=settings.LIMITS.api_page_rows),
    cursor: str = "",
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
    page = page_of(runs, NEWEST_FIRST, after=cursor, size=limit)
    return {"runs": [run_row(request, run) for run in page.rows], "nextCursor": page.next}


@router.get("/runs/{ref}")
def get_run(request: HttpRequest, ref: str) -> Json:
    """One run, by digest, a unique prefix of 8 or more digits, or a catalog UUID."""
    return run_detail(request, find_run(ref))
