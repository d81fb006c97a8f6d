from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.search.examples import example_questions
from runs.search.results import TooLong, search
from runs.tables.answers import ANSWER
from runs.tables.table import Table
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page

PARTIALS = ("results", "suggestions")


def _answer_table(request: HttpRequest, text: str) -> HttpResponse:
    try:
        groups = search(text).answer.groups
    except TooLong as refusal:
        raise BadRequest(str(refusal)) from refusal
    return table_file(request, Table(f"search {text}", ANSWER, groups))


def _render(request: HttpRequest, context: dict[str, object], status: int = 200) -> HttpResponse:
    response = render_page(request, "search/search.html", context, partials=PARTIALS, status=status)
    if getattr(request, "htmx", None):
        # By this, site.js tells the answer from whatever a proxy sends in its place.
        response["X-Search-Fragment"] = "true"
    return response


@require_safe
@public_page
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    if wants_file(request):
        return _answer_table(request, text)
    htmx = getattr(request, "htmx", None)
    brief = htmx and htmx.target == "suggestions" and not htmx.history_restore_request
    context: dict[str, object] = {"search_query": text}
    try:
        results = search(text, operations=6, groups=1) if brief else search(text)
    except TooLong as refusal:
        context["refusal"] = str(refusal)
        return _render(request, context, status=400)
    context["results"] = results
    if results.is_empty and not brief:
        context["examples"] = example_questions()
    response = _render(request, context)
    json = reverse("api:search", query={"q": text})
    response["Link"] = f'<{json}>; rel="alternate"; type="application/json"'
    return response
