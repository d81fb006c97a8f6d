from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.manifests.kinds.run import STATUSES
from runs.models import Hardware, Run
from runs.models.starter import outgrown_examples
from runs.queries import directory
from runs.queries.run_list import as_table_rows, hardware_named, without_links
from runs.tables.runs import RunFilters
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page, table_page

STATUS_CHOICES = [("failed", "any failure"), *((s, s.replace("_", " ")) for s in STATUSES)]


@require_safe
@public_page
def run_list(request: HttpRequest) -> HttpResponse:
    filters = RunFilters.read(request.GET)
    is_filtered = bool(filters.chosen)
    # The examples are newer than most real results, and would head the list.
    examples = [] if is_filtered else outgrown_examples()
    devices = directory.listed_hardware()
    device = hardware_named(filters.hardware) if filters.hardware else None
    if device:
        filters.hardware = device.slug
        devices |= Hardware.objects.filter(id=device.id)
    table = filters.table()
    if examples:
        filters.examples = False
        table.rows = table.rows.exclude(id__among=examples)
    if wants_file(request):
        return table_file(request, table)
    for_page = replace(table, rows=without_links(table.rows), complete=as_table_rows)
    context = {
        "examples": Run.objects.get(id=examples[0]).hardware if examples else None,
        "page": table_page(request, for_page),
        "filters": filters,
        "filtered": is_filtered,
        "hardware": devices.order_by("name"),
        "sources": directory.sources_of_kernel_runs()[:100],
        "statuses": STATUS_CHOICES,
    }
    return render_page(request, "runs/run_list.html", context, partials=["results"], table=table)
