"""The action that gives an operation its bytes and arithmetic."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from runs.actions.floors import set_work
from runs.admin.reasons import ReasonForm, reason_action
from runs.manifests.expressions import LONGEST
from runs.models import Operation


def _expression(label: str, help_text: str) -> forms.CharField:
    widget = forms.TextInput({"class": "vLargeTextField"})
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=LONGEST, widget=widget
    )


class WorkForm(ReasonForm):
    bytes_expression = _expression(
        "Bytes", "Read and written in one call, such as 4 * rows * cols."
    )
    flops_expression = _expression("Arithmetic", "FLOP in one call, such as 2 * m * n * k.")

    def __init__(self, data: Any, rows: QuerySet[Operation]) -> None:
        super().__init__(data, rows)
        operation = rows[0]
        for name in ("bytes_expression", "flops_expression"):
            self.initial[name] = getattr(operation, name)
        if axes := ", ".join(operation.spec["axes"]):
            self.fields["bytes_expression"].help_text += f" Its axes: {axes}."


set_work_action = reason_action(
    "Set bytes and arithmetic",
    set_work,
    form=WorkForm,
    single=True,
    explanation="Its floors and plausibility checks then use these expressions over its axes. "
    "Count only what no kernel can avoid: too much would hold honest runs. "
    "What you leave empty comes from its signature.",
    done="Its floors are up to date.",
)
