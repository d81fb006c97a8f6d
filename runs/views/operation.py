from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.models import Operation
from runs.queries.lookup import find_by_slug
from runs.queries.signature import arguments
from runs.views.rendering import redirect_keeping_query, render_page, requested_page


@require_safe
def operation_list(request: HttpRequest) -> HttpResponse:
    page = requested_page(request, Operation.objects.all(), ("-run_count", "id"), size=100)
    return render_page(request, "runs/operation_list.html", {"page": page}, partials=["results"])


@require_safe
def operation_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation = find_by_slug(Operation, slug)
    if slug != operation.slug:
        return redirect_keeping_query(request, operation.get_absolute_url())
    groups = operation.groups.select_related(
        "workload", "environment", "hardware", "protocol", "leader__implementation"
    )
    context = {
        "operation": operation,
        "arguments": arguments(operation),
        "page": requested_page(request, groups, ("-size", "id")),
    }
    return render_page(request, "runs/operation.html", context, partials=["results"])
