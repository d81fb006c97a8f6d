"""Serving runs. They are never in `/runs`."""

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router

from runs.api.paging import Paging
from runs.api.schemas.problem import problems
from runs.api.schemas.runs import Citations
from runs.api.serializers import Json, instant, named, number, source_credit, url_of
from runs.caching import public_page
from runs.models import ServingRun
from runs.models.run_queryset import NEWEST_FIRST
from runs.policy.permalinks import whole_digest
from runs.policy.serving_words import accelerators
from runs.queries.citation import Citation
from runs.queries.lookup import find_serving_run
from runs.serving.queries import holdings
from runs.serving.queries.details import history_of, manifests_of, parts_of
from runs.serving.schemas import ServingRunDetail, ServingRunPage

router = Router(tags=["serving"])
router.add_decorator(public_page, mode="view")


def _measurements(run: ServingRun) -> list[Json]:
    return [
        {"sampleCount": None} | each | {"value": number(each["value"])}
        for each in run.spec["measurements"]
    ]


def _row(request: HttpRequest, run: ServingRun) -> Json:
    group, measurements = run.group, _measurements(run)
    return {
        "id": run.hex,
        "digest": run.digest,
        "url": url_of(request, run),
        "status": run.status,
        "observedAt": instant(run.observed_at),
        **{key: measurements[0][key] for key in ("metric", "statistic", "value", "unit")},
        "measurements": measurements,
        "comparisonKey": group.key,
        "rank": run.rank,
        "groupSize": group.size,
        "repeats": run.repeats,
        "median": number(run.median),
        "ineligibleReasons": run.ineligible_reasons,
        **{name: part.name for name, part in parts_of(run).items()},
        "scenario": run.scenario,
        "accelerator": group.accelerator,
        "acceleratorCount": accelerators(run.spec["topology"]),
        "source": run.source.slug,
        "mlperf": run.mlperf_entry,
    }


@router.get("/serving-runs", response=ServingRunPage)
def list_serving_runs(
    request: HttpRequest,
    paging: Query[Paging],
    model: str = "",
    scenario: str = "",
    accelerator: str = "",
    source: str = "",
    group: str = "",
) -> Json:
    """Serving runs, the most recently observed first. Ranks are by the first measurement."""
    runs = ServingRun.objects.public()
    if model or scenario or accelerator:
        runs = holdings.runs_in(
            holdings.narrowed(holdings.holdings_among(runs), model, scenario, accelerator)
        )
    if source:
        runs = runs.filter(source__slug=source)
    if group:
        runs = runs.filter(group__key=whole_digest(group) or "")
    return paging.page(request, "runs", runs.with_context(), NEWEST_FIRST, _row)


@router.get("/serving-runs/{ref}", response={200: ServingRunDetail, **problems(410)})
def get_serving_run(request: HttpRequest, ref: str) -> Json:
    """One serving run, by digest, a unique prefix of 8 or more digits, or a catalog UUID."""
    run = find_serving_run(ref)
    earlier = run.supersedes.public().order_by("id").first()
    retraction = {"at": instant(run.retracted_at), "reason": run.retraction_reason}
    return {
        "run": _row(request, run) | {"title": run.title, "publishedAt": instant(run.published_at)},
        "cohort": {
            "comparisonKey": run.group.key,
            "rank": run.rank,
            "size": run.group.size,
            "eligible": run.is_eligible,
            "ineligibleReasons": run.ineligible_reasons,
            "url": url_of(request, run.group),
        },
        "lifecycle": {
            "retracted": retraction if run.retracted_at else None,
            "disputed": False,
            "supersedesId": earlier.hex if earlier else None,
            "supersededById": run.superseded_by.hex if run.superseded_by else None,
        },
        "history": [
            {"at": instant(event.at), "action": event.action, "reason": event.reason}
            for event in history_of(run)
        ],
        **{
            name: {"digest": part.digest, "spec": part.spec, **(named(part) or {})}
            for name, part in parts_of(run).items()
        },
        "topology": run.spec["topology"],
        "measurements": _measurements(run),
        "caveats": run.spec.get("caveats", []),
        "source": source_credit(run.source),
        "manifest": manifests_of(run),
    }


@router.get("/serving-runs/{ref}/cite", response={200: Citations, **problems(410)})
def cite_serving_run(request: HttpRequest, ref: str) -> Json:
    """The run's citation as text, BibTeX and CSL-JSON, with its rank as of today."""
    run = find_serving_run(ref)
    citation = Citation(run, url_of(request, run), timezone.now().date())
    return {"text": citation.text, "bibtex": citation.bibtex, "csl": citation.csl}
