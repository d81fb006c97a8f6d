from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from runs.forms import SET_UP_HINTS, ColumnsField, ReadingField, fact_label
from runs.importers.options import SET_UP_FACTS, ReadOptions
from runs.importers.reading import FORMATS
from runs.importers.readings.roles import LAYOUT_FACTS
from runs.importers.results import served
from runs.importers.results.facts import PROVENANCE
from runs.models import Import
from runs.picker import role_picker

_FACT = "fact_"
_USUAL_FACTS = ("gpu", "observed_at", "implementation", *PROVENANCE, *SET_UP_FACTS)
_FACT_HINTS = {
    "gpu": "The device that it ran on, such as NVIDIA B200.",
    "gpu_count": "How many accelerators served it in all, such as 8.",
    "observed_at": "When it was measured, such as 2026-03-01.",
    "implementation": "The name of what was measured.",
    "project": "The project that it belongs to.",
    "unit": "The unit of the figures, such as ms.",
    "level": "The level that its problems belong to, such as 1.",
    "axes": "The columns that are axes, such as M,N.",
    "operation": "The operation that it measures, such as rmsnorm.",
    **SET_UP_HINTS,
}


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or []]


class NewImportForm(forms.Form):
    uploads = _FilesField(
        label="Files",
        required=False,
        allow_empty_file=True,
        help_text="Manifests, catalog exports, result files or archives, read as one batch.",
    )
    text = forms.CharField(
        label="Or paste text",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 10, "spellcheck": "false", "class": "curation-code"}),
    )
    url = forms.CharField(label="Or fetch a URL", required=False, max_length=2000)

    def clean(self) -> None:
        if self.errors:
            return
        if self.cleaned_data["url"] and self.named_files():
            raise forms.ValidationError("Import a URL on its own, without files or pasted text.")
        if not self.cleaned_data["url"] and not self.named_files():
            raise forms.ValidationError("Choose files, paste text or give a URL.")

    def named_files(self) -> Sequence[tuple[str, Any]]:
        text = self.cleaned_data["text"]
        pasted = [("pasted text", text.encode())] if text.strip() else []
        return [(file.name, file) for file in self.cleaned_data["uploads"]] + pasted


class OptionsForm(forms.Form):
    """How an import is read, with a field for each fact that its formats take."""

    format = forms.ChoiceField(required=False)
    only = forms.CharField(
        label="Only benchmarks matching",
        required=False,
        max_length=300,
        help_text="Part of a name, or a pattern such as gemm_*.",
    )
    leave_out_logs = forms.BooleanField(label="Leave logs out", required=False)
    column = ColumnsField()
    reading = ReadingField()

    def __init__(self, data: Any, batch: Import) -> None:
        given = batch.read_options
        initial = {
            "format": given.format,
            "only": given.only,
            "column": dict(given.columns),
            "reading": given.reading,
            "leave_out_logs": not given.keep_logs,
        }
        super().__init__(data, initial=initial, label_suffix="")
        self.picker = role_picker(batch.preview.get("tables", []), given.reading, given.columns)
        titles = [(each.name, each.title) for each in FORMATS.values()]
        self.fields["format"] = forms.ChoiceField(
            required=False, choices=[("", "Detect from the content"), *titles]
        )
        # `ingest` makes no preview, which would say what its formats take.
        usual: Sequence[str] = ()
        if batch.state == Import.State.PUBLISHED:
            usual = (*served.FACTS, *SET_UP_FACTS) if batch.serving_runs.exists() else _USUAL_FACTS
        missing = batch.preview.get("missing_facts", [])
        offered = [fact for fact in batch.preview.get("facts", usual) if fact not in LAYOUT_FACTS]
        facts = dict.fromkeys([*missing, *offered, *given.facts])
        for fact in facts:
            label = fact_label(fact)
            self.fields[_FACT + fact] = forms.CharField(
                label=f"{label} (missing)" if fact in missing else label,
                required=False,
                max_length=300,
                initial=given.facts.get(fact, ""),
                help_text=_FACT_HINTS.get(fact, ""),
            )
        self.order_fields([_FACT + fact for fact in facts])

    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        facts = {
            name.removeprefix(_FACT): value
            for name, value in data.items()
            if name.startswith(_FACT) and value
        }
        return ReadOptions(
            data["format"],
            facts,
            data["only"],
            keep_logs=not data["leave_out_logs"],
            columns=data["column"],
            reading=data["reading"],
        ).stored()
