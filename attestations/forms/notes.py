from typing import Any

from django import forms
from django.utils.html import escape

from attestations.agreement import verdict_on
from attestations.forms.fields import Duration, Line, Passage, PublicForm, WebLink
from attestations.forms.measurement import Chosen, as_form_errors, chosen_measurement, most_bytes
from attestations.measured import measured_columns
from attestations.models import Attestation, Report
from runs.manifests.limits import size_text
from runs.models import AnyRun, Operation, Run

_TIMES = ("observed", "observed_baseline")


class NoteForm(PublicForm):
    about = forms.ChoiceField(
        label="It is about",
        choices=[("run", "This run"), ("operation", "The whole operation, and so all its runs")],
        initial="run",
        required=False,
        widget=forms.RadioSelect,
    )
    measurement = forms.Field(
        label="Your measurement (optional)", required=False, widget=forms.FileInput
    )
    type = forms.ChoiceField(
        label="What happened", choices=Attestation.Type.choices, widget=forms.RadioSelect
    )
    observed = Duration(
        label="Your time (optional)",
        help_text="With its unit, such as 416.2 µs. We compare it with the listed value.",
    )
    device = Line(label="Measured on which device", required=False, max_length=200)
    observed_baseline = Duration(
        label="Your baseline’s time (optional)",
        help_text="Gives your speedup. Say in the note what the baseline is.",
    )
    environment = Line(
        label="Your environment (optional)",
        help_text="Driver, library versions, clocks.",
        required=False,
        max_length=500,
    )
    body = Passage(label="Note", help_text="Plain text. Line breaks and pasted logs are kept.")
    evidence_url = WebLink(label="Link to evidence (optional)")
    author = Line(label="Your name", help_text="Shown in public, as unconfirmed.", max_length=80)

    def __init__(
        self,
        data: Any,
        subject: AnyRun | Operation,
        *,
        files: Any = None,
        signed_in: bool,
        needs_device: bool = True,
    ) -> None:
        """A program's time may come without its device, and then does not count."""
        super().__init__(data, files if data is not None else None, auto_id="note-%s")
        self.subject, self.needs_device = subject, needs_device
        self.chosen: Chosen | None = None
        if signed_in:
            del self.fields["author"]
        if not isinstance(subject, Run | Operation):
            for name in ("about", "measurement", "device", *_TIMES):
                del self.fields[name]
            return
        # Whether they are needed depends on the rest, so `clean` asks for them.
        self.fields["type"].required = self.fields["body"].required = False
        self.fields["measurement"].help_text = (
            f"The file of <code>kernelindex measure --output</code>, up to "
            f"{size_text(most_bytes())}. It fills in what happened, the times and the device, "
            "and needs no text. Its code is not kept."
        )
        if isinstance(subject, Run):
            if subject.operation is None:
                self.fields["about"].widget = forms.HiddenInput()
            if subject.hardware:
                device = subject.hardware.name
                # Django does not escape a help text.
                counts = escape(f"Your time counts only if this is the run’s device, {device}.")
                self.fields["device"].help_text = counts

    def clean_measurement(self) -> dict[str, Any] | None:
        with as_form_errors():
            chosen = chosen_measurement(self.data, self.files)
            if chosen is None:
                return None
            if not isinstance(self.subject, Run) or self._is_about_operation:
                raise forms.ValidationError("A note about a whole operation takes no measurement.")
            columns = measured_columns(self.subject, chosen.measurement, chosen.where)
        self.chosen = chosen
        return columns

    @property
    def _is_about_operation(self) -> bool:
        return isinstance(self.subject, Operation) or self.cleaned_data.get("about") == "operation"

    def clean(self) -> None:
        super().clean()
        if self._is_about_operation:
            self._require("body")
            self._refuse(_TIMES, "A note about a whole operation takes no time.")
            if isinstance(self.subject, Run) and self.subject.operation is None:
                self.add_error(None, "This run’s operation is not held yet.")
        elif self.chosen:
            self._refuse(("device", *_TIMES), "The measurement gives this. Leave one of them out.")
        elif "measurement" not in self.errors:
            self._require("type", "body")
            self._check_typed_times()

    def _require(self, *names: str) -> None:
        for name in names:
            if self.cleaned_data.get(name) == "":
                self.add_error(name, self.fields[name].error_messages["required"])

    def _refuse(self, names: tuple[str, ...], why: str) -> None:
        for name in names:
            if self.cleaned_data.get(name):
                self.add_error(name, why)

    def _check_typed_times(self) -> None:
        data = self.cleaned_data
        if data.get("observed_baseline") and "observed" in data and data["observed"] is None:
            self.add_error("observed", "A speedup needs your time as well as the baseline’s.")
        if self.needs_device and data.get("observed") and data.get("device") == "":
            self.add_error("device", "Say which GPU or processor your time is from.")

    def kept_file(self) -> dict[str, str]:
        """The file of a note that was not sent, or of a draft."""
        if self.chosen:
            return self.chosen.kept()
        return {name: self.initial.get(name, "") for name in ("file_name", "carried")}

    def filed_under(self) -> AnyRun | Operation:
        if isinstance(self.subject, Run) and self.subject.operation and self._is_about_operation:
            return self.subject.operation
        return self.subject

    def content(self) -> dict[str, Any]:
        """As the note's columns."""
        columns = {
            f"{name}_ns" if isinstance(self.fields[name], Duration) else name: value
            for name, value in self.cleaned_data.items()
            if name not in ("about", "measurement")
        }
        columns |= self.cleaned_data.get("measurement") or {}
        return columns | {"type": columns["type"] or self._implied_type(columns)}

    def _implied_type(self, columns: dict[str, Any]) -> str:
        if not (self.chosen and isinstance(self.subject, Run)):
            return Attestation.Type.ENVIRONMENT_NOTE
        verdict = verdict_on(Attestation(run=self.subject, **columns))
        if verdict and verdict.refutes:
            return Attestation.Type.COULD_NOT_REPRODUCE
        return Attestation.Type.REPRODUCED


class ReportForm(PublicForm):
    reason = forms.ChoiceField(
        label="What is wrong", choices=Report.Reason.choices, widget=forms.RadioSelect
    )
    detail = Passage(
        label="Details", help_text="What you saw, and how a curator can check it.", is_private=True
    )
    evidence_url = WebLink(label="Link to evidence (optional)", is_private=True)
    contact = Line(
        label="How to reach you (optional)",
        help_text="Only curators see this.",
        required=False,
        max_length=200,
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data, auto_id="report-%s")
