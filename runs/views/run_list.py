from datetime import UTC, datetime, time

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.manifests.kinds.run import STATUSES
from runs.models import Hardware, Run
from runs.models.run_queryset import NEWEST_FIRST
from runs.models.starter import outgrown_examples
from runs.queries import directory
from runs.queries.run_list import filtered_runs, hardware_named
from runs.views import columns
from runs.views.rendering import render_page, requested_page
from runs.views.tables import paged_table, wants_table

STATUS_CHOICES = [("failed", "any failure"), *((s, s.replace("_", " ")) for s in STATUSES)]


class RunFilter(forms.Form):
    operation = forms.CharField(required=False)
    project = forms.CharField(required=False)
    hardware = forms.CharField(required=False)
    source = forms.CharField(required=False)
    status = forms.ChoiceField(required=False, choices=STATUS_CHOICES)
    since = forms.DateField(required=False)


@require_safe
@public_page
def run_list(request: HttpRequest) -> HttpResponse:
    form = RunFilter(request.GET)
    form.is_valid()
    filters = dict(form.cleaned_data)
    if filters.get("since"):
        filters["since"] = datetime.combine(filters["since"], time.min, UTC)
    runs = filtered_runs(**filters)
    if wants_table(request):
        if form.errors:
            raise BadRequest(f"These filters cannot be read: {', '.join(form.errors)}.")
        return paged_table(request, "runs", columns.RUN, runs, NEWEST_FIRST)
    # The examples are newer than most real results, and would head the list.
    examples = [] if any(filters.values()) else outgrown_examples()
    if examples:
        runs = runs.exclude(id__among=examples)
    devices = directory.listed_hardware()
    if device := filters.get("hardware") and hardware_named(filters["hardware"]):
        form.cleaned_data["hardware"] = device.slug
        devices |= Hardware.objects.filter(id=device.id)
    context = {
        "examples": examples and Run.objects.get(id=examples[0]).hardware,
        "page": requested_page(request, runs, NEWEST_FIRST),
        "form": form,
        "filters": form.cleaned_data,
        "filtered": any(filters.values()),
        "hardware": devices.order_by("name"),
        "sources": directory.sources_of_kernel_runs()[:100],
        "statuses": STATUS_CHOICES,
    }
    return render_page(request, "runs/run_list.html", context, partials=["results"], json=True)
