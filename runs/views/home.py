from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.models import Run
from runs.queries.directory import holdings
from runs.queries.records import latest_records
from runs.search.examples import example_questions
from runs.views.rendering import render_page


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    context = {
        "examples": example_questions(),
        "held": holdings(),
        "records": latest_records(8),
        "runs": Run.objects.listed().with_context().newest_first()[:5],
    }
    return render_page(request, "runs/home.html", context)
