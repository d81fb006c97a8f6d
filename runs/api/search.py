from django.conf import settings
from django.http import HttpRequest
from ninja import Query, Router
from ninja.errors import HttpError

from runs.api.problem import problems
from runs.api.search_schemas import (
    Resolution,
    Resolutions,
    ResolveBatch,
    ResolveBody,
    ResolveRequest,
    SearchResults,
)
from runs.caching import public_page
from runs.db.snapshot import snapshot
from runs.search.answers import fetch_other_links
from runs.search.index import Index, current_index
from runs.search.resolving import resolve
from runs.search.results import Results, TooLong, search
from runs.tables.shape import Json

router = Router(tags=["search"])
router.add_decorator(public_page, mode="view")
_LIMIT = settings.LIMITS.query_characters


@router.get("/search", response={200: SearchResults, **problems(400)}, url_name="search")
def search_index(
    request: HttpRequest,
    q: str = Query("", description=f"At most {_LIMIT} characters."),
) -> Results:
    """What the search page shows: how the question was read, the top answer, and the matches."""
    try:
        results = search(q)
    except TooLong as refusal:
        raise HttpError(400, f"q: {refusal}") from None
    fetch_other_links(results.answer.groups)
    return results


def _resolution(index: Index, asked: ResolveRequest) -> Json:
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
    return {
        "match": answer.match,
        "groups": answer.groups,
        "hasMore": answer.has_more,
        "hints": question.hints,
    }


@router.post("/resolve/kernel", response={200: Resolution | Resolutions, **problems(400, 413)})
def resolve_kernel(request: HttpRequest, body: ResolveBody) -> Json:
    """The best run of each group that fits exactly, else the nearest cases and how they differ.

    Send one request, or `{"requests": [...]}` to get `{"results": [...]}`. It only reads.
    """
    asked = body.root
    requests = asked.requests if isinstance(asked, ResolveBatch) else [asked]
    # An index that it builds is kept for other readers, and must show its token's state.
    with snapshot():
        index = current_index()
        resolutions = [_resolution(index, each) for each in requests]
        fetch_other_links(best for each in resolutions for best in each["groups"])
    return {"results": resolutions} if isinstance(asked, ResolveBatch) else resolutions[0]
