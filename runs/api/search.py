from django.conf import settings
from django.http import HttpRequest
from ninja import Query, Router
from ninja.errors import HttpError

from runs.api.schemas.problem import problems
from runs.api.schemas.search import (
    Resolution,
    Resolutions,
    ResolveBatch,
    ResolveBody,
    ResolveRequest,
    SearchResults,
)
from runs.api.serializers import Json, run_row
from runs.caching import public_page
from runs.models import Run
from runs.policy.workloads import sizes
from runs.queries.urls import absolute_url
from runs.search.answers import Answer, GroupAnswer
from runs.search.entries import Entry
from runs.search.index import Index, current_index
from runs.search.question import Question
from runs.search.resolving import resolve
from runs.search.results import TooLong, search

router = Router(tags=["search"])
router.add_decorator(public_page, mode="view")
_LIMIT = settings.LIMITS.query_characters


def _operation(request: HttpRequest, entry: Entry) -> Json:
    url = absolute_url(request, entry.get_absolute_url())
    return {"slug": entry.slug, "name": entry.name, "url": url, "held": entry.id is not None}


def _best_run(request: HttpRequest, run: Run) -> Json:
    code = run.implementation
    return run_row(request, run) | {
        "license": (code and code.code_license) or None,
        "publicSource": bool(code and code.code.is_public),
    }


def _group(request: HttpRequest, best: GroupAnswer) -> Json:
    group, workload = best.group, best.group.workload
    return {
        "operation": _operation(request, best.operation),
        "comparisonKey": group.key,
        "url": absolute_url(request, group.get_absolute_url()),
        "workload": workload.summary if workload else None,
        "axes": sizes((workload.axes if workload else {}) | best.operation.constants),
        "hardware": best.fastest.hardware.name if best.fastest.hardware else None,
        "environment": best.setup or None,
        "metric": group.metric,
        "size": group.size,
        "differences": [difference._asdict() for difference in best.differences],
        "fastest": _best_run(request, best.fastest),
        "fastestOpen": best.fastest_open and _best_run(request, best.fastest_open),
    }


def _answer(request: HttpRequest, answer: Answer) -> Json:
    return {
        "match": "none" if not answer.groups else "exact" if answer.exact else "nearest",
        "groups": [_group(request, best) for best in answer.groups],
        "hasMore": answer.has_more,
    }


def _interpretation(question: Question) -> Json:
    return {
        "query": question.text,
        "sizes": [{"axis": size.name or None, "value": size.value} for size in question.sizes],
        "gpus": question.gpu.names,
        "dtypes": question.dtype.names,
        "chips": [chip._asdict() | {"filter": chip.is_filter} for chip in question.chips],
        "unknownWords": question.unknown,
        "hints": question.hints,
    }


@router.get("/search", response={200: SearchResults, **problems(400)}, url_name="search")
def search_index(
    request: HttpRequest,
    q: str = Query("", description=f"At most {_LIMIT} characters."),
) -> Json:
    """What the search page shows: how the question was read, the top answer, and the matches."""
    try:
        results = search(q)
    except TooLong as refusal:
        raise HttpError(400, f"q: {refusal}") from None
    return {
        "interpretation": _interpretation(results.question),
        "answer": _answer(request, results.answer),
        "operations": [
            _operation(request, found.entry)
            | {
                "family": found.entry.family or None,
                "dtypes": found.entry.dtypes,
                "hardware": found.gpus,
                "runCount": found.entry.run_count,
                "unlisted": found.is_unlisted,
            }
            for found in results.operations
        ],
        "projects": [
            {
                "slug": project.slug,
                "name": project.name,
                "url": absolute_url(request, project.get_absolute_url()),
                "runCount": project.run_count,
            }
            for project in results.projects
        ],
        "authors": [{"name": author.name, "project": author.slug} for author in results.authors],
        "runs": [run_row(request, run) for run in results.runs],
    }


def _resolution(request: HttpRequest, index: Index, asked: ResolveRequest) -> Json:
    policy = asked.policy
    question, answer = resolve(
        index,
        asked.operation,
        axes=asked.axes,
        wanted={
            "gpu": asked.gpu,
            "dtype": asked.dtype,
            "license": policy.license,
            "evidence": policy.minEvidence,
        },
        public_source=policy.publicSource,
        most=asked.limit,
    )
    return _answer(request, answer) | {"hints": question.hints}


@router.post("/resolve/kernel", response={200: Resolution | Resolutions, **problems(400, 413)})
def resolve_kernel(request: HttpRequest, body: ResolveBody) -> Json:
    """The best run of each group that fits exactly, else the nearest cases and how they differ.

    Send one request, or `{"requests": [...]}` to get `{"results": [...]}`. It only reads.
    """
    index, asked = current_index(), body.root
    if isinstance(asked, ResolveBatch):
        return {"results": [_resolution(request, index, each) for each in asked.requests]}
    return _resolution(request, index, asked)
