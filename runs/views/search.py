from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.search.answers import GroupAnswer
from runs.search.examples import example_questions
from runs.search.results import TooLong, search
from runs.views.columns import RESULT, Columns, at, through, url_of
from runs.views.rendering import render_page
from runs.views.tables import table_response, wants_table

PARTIALS = ("results", "suggestions")


def _differences(best: GroupAnswer) -> str:
    return "; ".join(
        f"{field}: {'not stated' if measured is None else measured} (asked for {requested})"
        for field, requested, measured in best.differences
    )


ANSWER: Columns = {
    "match": lambda best: "nearest" if best.differences else "exact",
    "differences": _differences,
    "operation": at("operation.name"),
    "workload": at("group.workload.summary"),
    "hardware": at("fastest.hardware_name"),
    "environment": at("setup"),
    "source": at("fastest.source.name"),
    **through("fastest", RESULT),
    "license": at("fastest.implementation.code_license"),
    "open_implementation": at("fastest_open.implementation_name"),
    "open_value": at("fastest_open.value"),
    "open_license": at("fastest_open.implementation.code_license"),
    "open_url": lambda best: best.fastest_open and url_of("fastest_open")(best),
    "group_url": url_of("group"),
    "self_published": at("fastest.self_published"),
    "open_self_published": at("fastest_open.self_published"),
}


def _answer_table(request: HttpRequest, text: str) -> HttpResponse:
    try:
        groups = search(text).answer.groups
    except TooLong as refusal:
        raise BadRequest(str(refusal)) from refusal
    rows = ([read(best) for read in ANSWER.values()] for best in groups)
    return table_response(request, f"search {text}", list(ANSWER), rows)


@require_safe
@public_page
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    if wants_table(request):
        return _answer_table(request, text)
    htmx = getattr(request, "htmx", None)
    brief = htmx and htmx.target == "suggestions" and not htmx.history_restore_request
    context: dict[str, object] = {"search_query": text}
    try:
        results = search(text, operations=6, groups=1) if brief else search(text)
    except TooLong as refusal:
        context["refusal"] = str(refusal)
        return render_page(request, "search/search.html", context, partials=PARTIALS, status=400)
    context["results"] = results
    if results.is_empty and not brief:
        context["examples"] = example_questions()
    response = render_page(request, "search/search.html", context, partials=PARTIALS)
    json = reverse("api:search", query={"q": text})
    response["Link"] = f'<{json}>; rel="alternate"; type="application/json"'
    return response
