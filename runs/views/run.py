import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.charts.samples import SampleChart, sample_chart
from runs.models import Run
from runs.queries.citation import citation_text
from runs.queries.dossier import Dossier
from runs.queries.fields import labelled
from runs.queries.measured import Measured
from runs.queries.neighbours import Neighbours
from runs.queries.reproduction import Reproduction
from runs.queries.same_work import in_other_groups
from runs.queries.signature import arguments, case_table
from runs.queries.source_figures import source_figures
from runs.queries.trust import Trust
from runs.queries.urls import absolute_url, site_url
from runs.views.charts import run_subject
from runs.views.elsewhere import elsewhere_context
from runs.views.rendering import render_page, run_view


@require_safe
@public_page
@run_view
def run_page(request: HttpRequest, run: Run) -> HttpResponse:
    dossier = Dossier(run)
    measured = Measured(dossier)
    permalink = absolute_url(request, run.get_absolute_url())
    context = {
        "run": run,
        "group": run.group,
        "group_url": run.group.get_absolute_url(),
        "code": run.implementation and run.implementation.code,
        "dossier": dossier,
        "trust": Trust(dossier),
        "neighbours": Neighbours(run),
        "figures": source_figures(measured.other_metrics),
        "measured": measured,
        "samples": _samples_drawn(run, measured),
        "reproduction": Reproduction(dossier, site_url(request)),
        "permalink": permalink,
        "citation": citation_text(run, permalink, timezone.now().date()),
        **elsewhere_context(run.group, in_other_groups(run.group)),
        **_folds(dossier),
    }
    return render_page(request, "runs/run.html", context, json=True)


def _samples_drawn(run: Run, measured: Measured) -> SampleChart | None:
    own, reference = measured.samples()
    if not own:
        return None
    bands = {"This run": own}
    if reference:
        bands["The reference"] = reference
    return sample_chart(bands, run_subject(run), [run.source])


def _folds(dossier: Dossier) -> dict[str, Any]:
    """The tables of "What was measured, and how", for the parts that are held."""
    folds: dict[str, Any] = {
        "required_fields": labelled(dossier.policy, without=("comparator",)),
        "measured_fields": labelled(dossier.spec.get("correctness", {}), without=("comparator",)),
        "arguments": arguments(dossier.operation, dossier.workload),
    }
    if dossier.workload:
        folds["cases"] = case_table(dossier.workload, dossier.operation)
    if dossier.protocol:
        folds["protocol_fields"] = labelled(
            dossier.protocol.spec,
            *("harness", "measurement", "devicePolicy", "correctness", "comparability"),
            without=("harness.name", "harness.version"),
        )
    if dossier.environment:
        folds["environment_fields"] = labelled(
            dossier.environment.spec,
            *("hardware", "software", "settings", "imageDigest"),
            without=("hardware.vendor", "hardware.product", "hardware.architecture"),
        )
    return folds


@require_safe
@public_page
@run_view
def manifest_page(request: HttpRequest, run: Run) -> HttpResponse:
    text = json.dumps(Dossier(run).manifests, indent=2, ensure_ascii=False)
    return render_page(
        request, "runs/manifest.html", {"run": run, "text": text}, partials=["manifest"]
    )
