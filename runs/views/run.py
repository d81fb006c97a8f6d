import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from runs.models import Run
from runs.queries import groups
from runs.queries.citation import citation_text
from runs.queries.dossier import Dossier
from runs.queries.fields import labelled
from runs.queries.signature import arguments, case_table
from runs.queries.source_figures import source_figures
from runs.queries.trust import Trust
from runs.queries.urls import absolute_url
from runs.views.rendering import render_page, run_view
from runs.views.strip_chart import place_in_group


@require_safe
@run_view
def run_page(request: HttpRequest, run: Run) -> HttpResponse:
    dossier = Dossier(run)
    rival = groups.rival_of(run)
    permalink = absolute_url(request, run.get_absolute_url())
    context = {
        "run": run,
        "group": run.group,
        "dossier": dossier,
        "trust": Trust(dossier),
        "rival": rival,
        "gap": run.gap_to(rival) if rival else None,
        "strip": place_in_group(run),
        "figures": source_figures(dossier.source_metrics),
        "elsewhere": [
            (g, groups.what_differs(run.group, g)) for g in groups.other_groups(run.group)
        ],
        "permalink": permalink,
        "citation": citation_text(run, permalink, timezone.now().date()),
        **_details(dossier),
    }
    return render_page(request, "runs/run.html", context, json=True)


def _details(dossier: Dossier) -> dict[str, Any]:
    workload, protocol, environment = dossier.workload, dossier.protocol, dossier.environment
    measured = labelled(dossier.spec.get("correctness", {}), without=("comparator",))
    return {
        "required_fields": labelled(dossier.policy, without=("comparator",)),
        "measured_fields": measured,
        "cases": workload and case_table(workload, dossier.operation),
        "arguments": arguments(dossier.operation, workload),
        "protocol_fields": protocol
        and labelled(
            protocol.spec,
            *("harness", "measurement", "devicePolicy", "correctness", "comparability"),
            without=("harness.name", "harness.version"),
        ),
        "environment_fields": environment
        and labelled(
            environment.spec,
            *("hardware", "software", "settings", "imageDigest"),
            without=("hardware.vendor", "hardware.product", "hardware.architecture"),
        ),
    }


@require_safe
@run_view
def manifest_page(request: HttpRequest, run: Run) -> HttpResponse:
    text = json.dumps(Dossier(run).manifests, indent=2, ensure_ascii=False)
    return render_page(
        request, "runs/manifest.html", {"run": run, "text": text}, partials=["manifest"]
    )
