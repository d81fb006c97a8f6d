from datetime import date

from django.http import HttpRequest
from ninja import Query, Router

from runs.api.paging import Paging
from runs.api.schemas.base import Instant, Label, Paged
from runs.api.schemas.runs import AdvisoryLabel, Retraction, RunPage
from runs.api.serializers import Json, instant, named, run_row, url_of
from runs.caching import public_page
from runs.models import Advisory, Run
from runs.queries.lookup import NotFound

router = Router(tags=["advisories"])
router.add_decorator(public_page, mode="view")


class AdvisoryRow(AdvisoryLabel):
    url: str
    description: str
    evidenceUrl: str
    scope: str
    harness: str | None
    harnessVersion: str | None
    operation: Label | None
    observedFrom: date | None
    observedUntil: date | None
    publishedAt: Instant
    withdrawn: Retraction | None


class AdvisoryPage(Paged):
    advisories: list[AdvisoryRow]


class AdvisoryDetail(RunPage):
    advisory: AdvisoryRow


def _advisory(request: HttpRequest, advisory: Advisory) -> Json:
    withdrawal = {"at": instant(advisory.withdrawn_at), "reason": advisory.withdrawal_reason}
    return {
        "id": advisory.id,
        "title": advisory.title,
        "url": url_of(request, advisory),
        "description": advisory.description,
        "evidenceUrl": advisory.evidence_url,
        "scope": advisory.scope_text,
        "harness": advisory.harness or None,
        "harnessVersion": advisory.harness_version or None,
        "operation": named(advisory.operation),
        "observedFrom": advisory.observed_from,
        "observedUntil": advisory.observed_until,
        "publishedAt": instant(advisory.published_at),
        "withdrawn": withdrawal if advisory.withdrawn_at else None,
    }


@router.get("/advisories", response=AdvisoryPage)
def list_advisories(request: HttpRequest, paging: Query[Paging]) -> Json:
    """Known holes in harnesses and problems, newest first."""
    rows = Advisory.objects.public().select_related("operation")
    return paging.page(request, "advisories", rows, ("-id",), _advisory)


@router.get("/advisories/{number}", response=AdvisoryDetail)
def get_advisory(request: HttpRequest, number: int, paging: Query[Paging]) -> Json:
    """One advisory and the runs in its scope. Being in it is no accusation."""
    advisory = Advisory.objects.public().select_related("operation").filter(id=number).first()
    if advisory is None:
        raise NotFound("No advisory has that number.")
    exposed = Run.objects.public().with_context().filter(exposures__advisory=advisory)
    runs = paging.page(request, "runs", exposed, ("-id",), run_row)
    return {"advisory": _advisory(request, advisory), **runs}
