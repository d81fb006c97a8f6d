"""The devices, and for each: its limits, what is left to gain, and what has been measured."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import Hardware
from runs.queries import directory, gaps
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.records import latest_records
from runs.queries.run_list import find_hardware
from runs.tables.directory import CoverageFilters, hardware_table, unmeasured_table
from runs.views.files import table_file, wants_file
from runs.views.rendering import redirect_keeping_query, render_page, table_page

FIRST_UNMEASURED = 8
_MAKERS = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel", "apple": "Apple"}


def _by_maker(devices: list[Hardware]) -> list[tuple[str, list[Hardware]]]:
    makers = defaultdict(list)
    for device in sorted(devices, key=lambda each: each.is_cpu):
        makers["CPUs" if device.is_cpu else _MAKERS.get(device.vendor, "Others")].append(device)
    return list(makers.items())


@require_safe
@public_page
def gpu_list(request: HttpRequest) -> HttpResponse:
    table = hardware_table()
    if wants_file(request):
        return table_file(request, table)
    page = table_page(request, table)
    context = {
        "page": page,
        "makers": _by_maker(page.rows),
        "most": max((device.operation_count for device in page.rows), default=0),
    }
    return render_page(request, "runs/gpu_list.html", context, partials=["results"], table=table)


@require_safe
@public_page
def gpu_page(request: HttpRequest, slug: str) -> HttpResponse:
    hardware = find_hardware(slug)
    if slug != hardware.slug:
        return redirect_keeping_query(request, hardware.get_absolute_url())
    filters = CoverageFilters.read(request.GET)
    table = filters.table(hardware)
    if wants_file(request):
        return table_file(request, table)
    context = {
        "hardware": hardware,
        "family": filters.family,
        "families": directory.families_on(hardware)[:60],
        "counted": directory.MOST_COUNTED_OPERATIONS,
        "page": table_page(request, table, 25),
        "records": latest_records(5, hardware=hardware),
        "gains": gaps.most_to_gain(hardware),
        "least_floor": gaps.LEAST_FLOOR_NS,
        "drawn": gaps.groups_to_draw(hardware),
        "most_drawn": gaps.MOST_DRAWN,
        "unmeasured": gaps.unmeasured_on(hardware).order_by(*MOST_RUNS_FIRST)[:FIRST_UNMEASURED],
    }
    return render_page(request, "runs/gpu.html", context, partials=["results"], table=table)


@require_safe
@public_page
def unmeasured_page(request: HttpRequest, slug: str) -> HttpResponse:
    hardware = find_hardware(slug)
    if slug != hardware.slug:
        return redirect_keeping_query(request, reverse("gpu-unmeasured", args=[hardware.slug]))
    table = unmeasured_table(hardware)
    if wants_file(request):
        return table_file(request, table)
    context = {"hardware": hardware, "page": table_page(request, table)}
    template = "runs/gpu_unmeasured.html"
    return render_page(request, template, context, partials=["results"], table=table)
