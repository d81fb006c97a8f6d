import zlib
from base64 import b64decode, b64encode
from typing import Any

from django import forms
from django.conf import settings
from django.core import signing

from attestations.actions.checking import Upload
from attestations.forms.fields import Line, PublicForm
from runs.importers.reading import FORMATS
from runs.manifests.limits import MIB, size_text

_FIRST_FACTS = {
    "gpu": ("GPU", "If the file does not say, such as NVIDIA B200."),
    "observed_at": ("Measured on", "If the file does not say, such as 2026-03-01."),
}
FACTS = list(dict.fromkeys([*_FIRST_FACTS, *(f for each in FORMATS.values() for f in each.facts)]))
# Below Django's limit on the fields of a request.
_MOST_CARRIED = 2 * MIB
_SALT = "attestations.upload"
Files = list[tuple[str, bytes]]


def carried(files: Files) -> str:
    """The files as a form's hidden field, since the server keeps none. Empty if too large."""
    packed = [(name, b64encode(zlib.compress(content)).decode()) for name, content in files]
    text = signing.Signer(salt=_SALT).sign_object(packed, compress=True)
    return text if len(text) <= _MOST_CARRIED else ""


def _unpacked(text: str) -> Files:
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
    leave_out_logs = forms.BooleanField(label="Leave logs out of what is published", required=False)

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, files if data is not None else None)
        self.chosen: Files = []
        limit = size_text(settings.LIMITS.public_upload_bytes)
        self.fields["file"].help_text = f"One or several files, or an archive; {limit} in all."
        for fact in FACTS:
            label, hint = _FIRST_FACTS.get(fact, (fact.replace("_", " ").capitalize(), ""))
            self.fields[fact] = Line(label=label, help_text=hint, required=False, max_length=300)

    def clean_file(self) -> None:
        files, limit = self.cleaned_data["file"] or [], settings.LIMITS.public_upload_bytes
        if sum(file.size for file in files) > limit:
            message = f"That is past the upload limit of {size_text(limit)}."
            raise forms.ValidationError(message, code="too_large")
        self.chosen = [(file.name, file.read()) for file in files]
        self.chosen = self.chosen or _unpacked(self.data.get("carried", ""))
        if not self.chosen:
            raise forms.ValidationError("Choose a result file.")

    def upload(self) -> Upload:
        data = self.cleaned_data
        options = {
            "format": data["format"],
            "only": data["only"],
            "keep_logs": not data["leave_out_logs"],
            "facts": {fact: data[fact] for fact in FACTS if data[fact]},
        }
        return Upload(self.chosen, options)

    def ask_for(self, facts: list[str]) -> None:
        for fact in set(facts) & set(FACTS):
            self.add_error(fact, "The file does not state this. Fill it in and check again.")

    @property
    def first_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("file", *_FIRST_FACTS)]

    @property
    def more_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in (*FACTS[len(_FIRST_FACTS) :], "format", "only")]

    @property
    def uses_more_fields(self) -> bool:
        return any(field.errors or field.value() for field in self.more_fields)
