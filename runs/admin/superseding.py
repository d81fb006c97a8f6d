"""The form that names a run's successor, and asks before taking one that measured other work."""

from collections.abc import Iterator
from typing import Any

from django import forms

from runs.admin.reasons import ReasonForm
from runs.models import Run, ServingRun

# By aspect: what tells two runs apart in it, and its words.
Work = dict[str, tuple[object, str]]


def _kernel_work(run: Run) -> Work:
    operation = f"{run.operation.name} ({run.operation.slug})" if run.operation else ""
    workload = run.group.workload
    return {
        "operation": (run.operation_id or run.benchmark, operation or run.operation_name),
        "workload": (run.group.workload_digest, workload.summary if workload else "one not held"),
        "device": (run.hardware_id, run.hardware_name),
    }


def _serving_work(run: ServingRun) -> Work:
    return {
        "model": (run.group.model_id, run.group.model.name),
        "workload": ((run.group.workload_id, run.scenario), run.load_name),
        "system": (run.hardware_name, run.hardware_name),
    }


def _doubts(run: Any, by: Any) -> Iterator[str]:
    work_of: Any = _kernel_work if isinstance(run, Run) else _serving_work
    ours = work_of(run)
    for aspect, (key, words) in work_of(by).items():
        our_key, our_words = ours[aspect]
        if key != our_key:
            yield f"That run measures another {aspect}: {words}, where this one has {our_words}."
    if by.status != by.good_status:
        yield f"That run has no result: its status is {by.get_status_display()}."
    if isinstance(by, Run) and by.held:
        yield "That run is held, so neither would rank."


class SupersedeForm(ReasonForm):
    by = forms.CharField(
        label="The corrected run",
        max_length=300,
        help_text="Its address, its digest, or the first 8 digits of that. Import it first.",
    )

    def clean_by(self) -> Any:
        found = type(self.rows[0]).objects.matching(self.cleaned_data["by"])[:2]
        if len(found) != 1:
            raise forms.ValidationError(f"{'More than one' if found else 'No'} run matches this.")
        return found[0]

    def clean(self) -> None:
        by = self.cleaned_data.get("by")
        doubts = " ".join(_doubts(self.rows[0], by)) if by else ""
        if not doubts:
            return
        anyway = forms.BooleanField(label="Supersede it anyway", required=False)
        self.fields["anyway"] = anyway
        if "anyway" not in self.data:
            raise forms.ValidationError(f"{doubts} Nothing was changed.")
        anyway.help_text = doubts
