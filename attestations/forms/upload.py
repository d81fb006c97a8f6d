import zlib
from base64 import b64decode, b64encode
from typing import Any

from django import forms
from django.conf import settings
from django.core import signing

from attestations.actions.checking import Check, Upload
from attestations.forms.fields import Line, PublicForm
from runs import forms as reading_forms
from runs.importers.options import ReadOptions
from runs.importers.reading import FORMATS
from runs.importers.readings.roles import LAYOUT_FACTS
from runs.manifests.limits import MIB, size_text

_FIRST_FACTS = {
    "gpu": "If the file does not say, such as NVIDIA B200.",
    "observed_at": "If the file does not say, such as 2026-03-01.",
}
_FORMATS_FACTS = [fact for each in FORMATS.values() for fact in each.all_facts]
FACTS = list(dict.fromkeys([*_FIRST_FACTS, *_FORMATS_FACTS]))
_HINTS = _FIRST_FACTS | reading_forms.SET_UP_HINTS
# Below Django's limit on the fields of a request.
_MOST_CARRIED = 2 * MIB
_SALT = "attestations.upload"
Files = list[tuple[str, bytes]]


def _label(fact: str) -> str:
    return "Date measured" if fact == "observed_at" else reading_forms.fact_label(fact)


def naming_fields(message: str) -> str:
    return reading_forms.naming_fields(message, _label)


def carried(files: Files) -> str:
    """The files as a form's hidden field, since the server keeps none. Empty if too large."""
    packed = [(name, b64encode(zlib.compress(content)).decode()) for name, content in files]
    text = signing.Signer(salt=_SALT).sign_object(packed, compress=True)
    return text if len(text) <= _MOST_CARRIED else ""


def unpacked(text: str) -> Files:
    try:
        packed = signing.Signer(salt=_SALT).unsign_object(text)
    except signing.BadSignature:
        return []
    return [(name, zlib.decompress(b64decode(content))) for name, content in packed]


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(PublicForm):
    file = forms.Field(label="Result files", required=False, widget=_FilesInput)
    format = forms.ChoiceField(
        required=False,
        choices=[("", "Detect from the content"), *((f.name, f.title) for f in FORMATS.values())],
    )
    only = Line(
        label="Only benchmarks matching",
        help_text="Part of a name, or a pattern such as gemm_*.",
        required=False,
        max_length=300,
    )
    column = reading_forms.ColumnsField()
    reading = reading_forms.ReadingField()
    leave_out_logs = forms.BooleanField(label="Leave logs out of what is published", required=False)

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, files if data is not None else None)
        self.chosen: Files = []
        self.offered: list[str] = []
        limit = size_text(settings.LIMITS.public_upload_bytes)
        self.fields["file"].help_text = f"One or several files, or an archive; {limit} in all."
        for fact in FACTS:
            label, hint = _label(fact), _HINTS.get(fact, "")
            self.fields[fact] = Line(label=label, help_text=hint, required=False, max_length=300)

    def clean_file(self) -> None:
        files, limit = self.cleaned_data["file"] or [], settings.LIMITS.public_upload_bytes
        if sum(file.size for file in files) > limit:
            message = f"That is past the upload limit of {size_text(limit)}."
            raise forms.ValidationError(message, code="too_large")
        self.chosen = [(file.name, file.read()) for file in files]
        self.chosen = self.chosen or unpacked(self.data.get("carried", ""))
        if not self.chosen:
            raise forms.ValidationError("Choose a result file.")

    def upload(self) -> Upload:
        data = self.cleaned_data
        options = ReadOptions(
            data["format"],
            {fact: data[fact] for fact in FACTS if data[fact]},
            data["only"],
            keep_logs=not data["leave_out_logs"],
            columns=data["column"],
            reading=data["reading"],
        )
        return Upload(self.chosen, options.stored())

    def ask_for_facts(self, check: Check) -> None:
        # Each table's picker has those about its layout.
        self.offered = [fact for fact in check.facts if fact not in LAYOUT_FACTS]
        for fact in set(check.missing_facts) & set(FACTS):
            self.add_error(fact, "The file does not state this. Fill it in and check again.")

    @property
    def first_fields(self) -> list[forms.BoundField]:
        wrong = [fact for fact in FACTS if self[fact].errors]
        return [self[name] for name in dict.fromkeys(["file", *_FIRST_FACTS, *wrong])]

    @property
    def more_fields(self) -> list[forms.BoundField]:
        """Of the many other facts, only those that matter to this upload."""
        facts = [fact for fact in FACTS if fact in self.offered or self[fact].value()]
        fields = [self[name] for name in (*facts, "format", "only")]
        return [field for field in fields if field not in self.first_fields]

    @property
    def uses_more_fields(self) -> bool:
        return any(field.errors or field.value() for field in self.more_fields)
