from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.models import Hardware, Operation, Run, Source
from runs.views.rendering import render_page


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    sources = list(Source.objects.filter(run_count__gt=0).order_by("-run_count"))
    context = {
        "sources": sources,
        "run_count": sum(source.run_count for source in sources),
        "operation_count": Operation.objects.count(),
        "hardware": Hardware.objects.filter(run_count__gt=0).order_by("-run_count"),
        "runs": Run.objects.listed().with_context().newest_first()[:10],
    }
    return render_page(request, "runs/home.html", context)
