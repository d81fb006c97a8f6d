from datetime import date
from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Router

from runs.api.lifecycle import Retraction
from runs.api.paging import Paged, Paging
from runs.api.run_schemas import AdvisoryLabel
from runs.api.runs import RunPage
from runs.caching import public_page
from runs.models import Advisory, Run
from runs.queries.lookup import NotFound
from runs.tables.shape import Instant, Json, Label, Read, Text, Url

router = Router(tags=["advisories"])
router.add_decorator(public_page, mode="view")


def _withdrawal(advisory: Advisory) -> Json | None:
    if not advisory.withdrawn_at:
        return None
    return {"at": advisory.withdrawn_at, "reason": advisory.withdrawal_reason}


class AdvisoryRow(AdvisoryLabel):
    url: Url
    description: str
    evidenceUrl: str
    scope: Annotated[str, Read("scope_text")]
    harness: Text
    harnessVersion: Text
    operation: Label | None
    observedFrom: date | None
    observedUntil: date | None
    publishedAt: Instant
    withdrawn: Annotated[Retraction | None, Read(_withdrawal)]


class AdvisoryPage(Paged):
    advisories: list[AdvisoryRow]


class AdvisoryDetail(RunPage):
    advisory: AdvisoryRow


@router.get("/advisories", response=AdvisoryPage)
def list_advisories(request: HttpRequest, paging: Query[Paging]) -> Json:
    """Known holes in harnesses and problems, newest first."""
    rows = Advisory.objects.public().select_related("operation")
    return paging.page_of_list("advisories", rows, ("-id",))


@router.get("/advisories/{number}", response=AdvisoryDetail)
def get_advisory(request: HttpRequest, number: int, paging: Query[Paging]) -> Json:
    """One advisory and the runs in its scope. Being in it is no accusation."""
    advisory = Advisory.objects.public().select_related("operation").filter(id=number).first()
    if advisory is None:
        raise NotFound("No advisory has that number.")
    exposed = Run.objects.public().with_context().filter(exposures__advisory=advisory)
    return {"advisory": advisory, **paging.page_of_list("runs", exposed, ("-id",))}
