from typing import Any

from django import forms
from django.utils.html import escape

from attestations.forms.fields import Duration, Line, Passage, PublicForm, WebLink
from attestations.models import Attestation, Report
from runs.models import AnyRun, Run


class NoteForm(PublicForm):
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
        self, data: Any, run: AnyRun, *, signed_in: bool, needs_device: bool = True
    ) -> None:
        """A program's time may come without its device, and then does not count."""
        super().__init__(data, auto_id="note-%s")
        self.needs_device = needs_device
        if signed_in:
            del self.fields["author"]
        if not isinstance(run, Run):
            del self.fields["observed"], self.fields["device"], self.fields["observed_baseline"]
        elif run.hardware:
            counts = f"Your time counts only if this is the run’s device, {run.hardware.name}."
            # Django does not escape a help text.
            self.fields["device"].help_text = escape(counts)

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        if data.get("observed_baseline") and "observed" in data and data["observed"] is None:
            self.add_error("observed", "A speedup needs your time as well as the baseline’s.")
        if self.needs_device and data.get("observed") and data.get("device") == "":
            self.add_error("device", "Say which GPU or processor your time is from.")

    def content(self) -> dict[str, Any]:
        """As the note's columns."""
        return {
            f"{name}_ns" if isinstance(self.fields[name], Duration) else name: value
            for name, value in self.cleaned_data.items()
        }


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
