from datetime import UTC, datetime, time

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.manifests.kinds.run import STATUSES
from runs.models import Hardware, Source
from runs.models.run import NEWEST_FIRST
from runs.queries.run_list import filtered_runs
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
    context = {
        "page": requested_page(request, runs, NEWEST_FIRST),
        "form": form,
        "filters": form.cleaned_data,
        "filtered": any(filters.values()),
        "hardware": Hardware.objects.filter(run_count__gt=0).order_by("name"),
        "sources": Source.objects.filter(run_count__gt=0).order_by("-run_count", "id")[:100],
        "statuses": STATUS_CHOICES,
    }
    return render_page(request, "runs/run_list.html", context, partials=["results"], json=True)
