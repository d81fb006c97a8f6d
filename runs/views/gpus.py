"""The devices, and for each: its limits, what is left to gain, and what has been measured."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import Hardware
from runs.queries import directory, gaps
from runs.queries.directory import BEST_COVERED_FIRST
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.records import latest_records
from runs.queries.run_list import find_hardware
from runs.views import columns
from runs.views.rendering import redirect_keeping_query, render_page, requested_page
from runs.views.tables import paged_table, wants_table

FIRST_UNMEASURED = 8
_MAKERS = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel", "apple": "Apple"}
_UNMEASURED = {name: columns.OPERATION[name] for name in ("name", "family", "runs", "url")}


def _by_maker(devices: list[Hardware]) -> list[tuple[str, list[Hardware]]]:
    makers = defaultdict(list)
    for device in sorted(devices, key=lambda each: each.is_cpu):
        makers["CPUs" if device.is_cpu else _MAKERS.get(device.vendor, "Others")].append(device)
    return list(makers.items())


@require_safe
@public_page
def gpu_list(request: HttpRequest) -> HttpResponse:
    devices = directory.listed_hardware()
    if wants_table(request):
        return paged_table(request, "gpus", columns.HARDWARE, devices, MOST_RUNS_FIRST)
    page = requested_page(request, devices, MOST_RUNS_FIRST)
    context = {
        "page": page,
        "makers": _by_maker(page.rows),
        "most": max((device.operation_count for device in page.rows), default=0),
    }
    return render_page(request, "runs/gpu_list.html", context, partials=["results"], json=True)


@require_safe
@public_page
def gpu_page(request: HttpRequest, slug: str) -> HttpResponse:
    hardware = find_hardware(slug)
    if slug != hardware.slug:
        return redirect_keeping_query(request, hardware.get_absolute_url())
    family = request.GET.get("family", "")
    rows = directory.coverage_on(hardware, family)
    if wants_table(request):
        rows = rows.select_related("hardware")
        return paged_table(request, slug, columns.COVERAGE, rows, BEST_COVERED_FIRST)
    context = {
        "hardware": hardware,
        "family": family,
        "families": directory.families_on(hardware)[:60],
        "counted": directory.MOST_COUNTED_OPERATIONS,
        "page": requested_page(request, rows, BEST_COVERED_FIRST, size=25),
        "records": latest_records(5, hardware=hardware),
        "gains": gaps.most_to_gain(hardware),
        "least_floor": gaps.LEAST_FLOOR_NS,
        "drawn": gaps.groups_to_draw(hardware),
        "most_drawn": gaps.MOST_DRAWN,
        "unmeasured": gaps.unmeasured_on(hardware).order_by(*MOST_RUNS_FIRST)[:FIRST_UNMEASURED],
    }
    return render_page(request, "runs/gpu.html", context, partials=["results"], json=True)


@require_safe
@public_page
def unmeasured_page(request: HttpRequest, slug: str) -> HttpResponse:
    hardware = find_hardware(slug)
    if slug != hardware.slug:
        return redirect_keeping_query(request, reverse("gpu-unmeasured", args=[hardware.slug]))
    rows = gaps.unmeasured_on(hardware)
    if wants_table(request):
        return paged_table(request, f"{slug} unmeasured", _UNMEASURED, rows, MOST_RUNS_FIRST)
    context = {"hardware": hardware, "page": requested_page(request, rows, MOST_RUNS_FIRST)}
    template = "runs/gpu_unmeasured.html"
    return render_page(request, template, context, partials=["results"], json=True)
