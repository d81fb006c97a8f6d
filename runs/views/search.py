from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.search.examples import example_questions
from runs.search.results import TooLong, search
from runs.views.rendering import render_page

PARTIALS = ("results", "suggestions")


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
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
