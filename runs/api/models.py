"""A model's kernels as JSON."""

from django.http import HttpRequest

from runs.api.floors import limit_json
from runs.api.groups import listed_brief
from runs.api.serializers import Json, named, run_row
from runs.models import Run
from runs.policy.availability import Code
from runs.queries.urls import absolute_url
from runs.search.model_kernels import Entry, ModelKernels, Pick


def _kernel(request: HttpRequest, run: Run) -> Json:
    code = run.implementation.code if run.implementation else Code()
    url = absolute_url(request, code.url) if code.url.startswith("/") else code.url
    return run_row(request, run) | {
        "license": code.license or None,
        "codeUrl": url or None,
        "floor": limit_json(run.limit),
    }


def _pick(request: HttpRequest, pick: Pick) -> Json:
    return {
        "operation": named(pick.operation),
        "tokens": pick.tokens,
        "group": listed_brief(request, pick.group),
        "fastest": _kernel(request, pick.fastest),
        "fastestUsable": pick.usable and _kernel(request, pick.usable),
    }


def _elsewhere(request: HttpRequest, entry: Entry) -> Json:
    return {
        "operation": named(entry.operation),
        "alsoMeasured": [_pick(request, pick) for pick in entry.namesakes],
        "otherHardware": [named(device) for device in entry.other_hardware],
    }


def kernels_json(request: HttpRequest, kernels: ModelKernels) -> Json:
    return {
        "hardware": named(kernels.hardware),
        "tokens": kernels.tokens,
        "hardwareChoices": [named(device) for device, _ in kernels.choices],
        "kernels": [
            _pick(request, entry.pick) | _elsewhere(request, entry)
            for entry in kernels.measured
            if entry.pick
        ],
        "unmeasured": [_elsewhere(request, entry) for entry in kernels.unmeasured],
        "partial": kernels.has_more,
    }
