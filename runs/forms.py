"""What admin's preview, /submit and the API share: fields for the command line's flags."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from django import forms

from runs.importers.readings.roles import parse_columns
from runs.importers.readings.saved import Reading, checked_reading, parse_reading
from runs.manifests.problems import InvalidInput

_FLAG_FIELDS = {"--column": "Column roles", "--format": "Format"}
SET_UP_HINTS = {
    "driver": "The GPU driver’s version, such as 570.86.",
    "toolkit": "The version of CUDA or ROCm, such as 12.8.",
    "setup": "Whatever else changes the times, such as clocks locked, torch 2.9.",
}


def fact_label(fact: str) -> str:
    first, *others = fact.split("_")
    return " ".join([first.upper() if first in ("gpu", "cpu", "cuda") else first.title(), *others])


class ColumnsField(forms.Field):
    """Any number of `HEADING=ROLE` values under one name. A blank one leaves its column be."""

    widget = forms.MultipleHiddenInput

    def __init__(self, **options: Any) -> None:
        super().__init__(label=_FLAG_FIELDS["--column"], required=False, **options)

    def to_python(self, value: Any) -> dict[str, str]:
        pairs = list(filter(None, value or []))
        for pair in pairs:
            forms.CharField(max_length=1000).clean(pair)
        try:
            return parse_columns(pairs)
        except InvalidInput as failure:
            raise forms.ValidationError(f"A column role {failure.problems[0].message}.") from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(data) != (initial or {}))


class _WholeForm(forms.HiddenInput):
    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data


def _picked(data: Any, prefix: str) -> dict[str, Any]:
    """What one table's picker says."""
    facts = {
        name.removeprefix(f"{prefix}-fact-"): forms.CharField(max_length=300).clean(data[name])
        for name in data
        if name.startswith(f"{prefix}-fact-") and data[name].strip()
    }
    return {
        "columns": ColumnsField().to_python(data.getlist(f"{prefix}-column")),
        "facts": facts,
        "skip": {"yes": True, "no": False}.get(data.get(f"{prefix}-skip")),
    }


class ReadingField(forms.Field):
    """A saved reading's TOML, or else what the fields of `runs/_role_picker.html` say."""

    widget = _WholeForm

    def __init__(self, **options: Any) -> None:
        super().__init__(label="Reading", required=False, **options)

    def to_python(self, value: Any) -> Reading:
        try:
            if value.get("reading"):
                return parse_reading(value["reading"], "reading")
            return self._from_pickers(value)
        except InvalidInput as failure:
            raise forms.ValidationError(f"{failure.problems[0]}.") from None
        except (ValueError, TypeError, RecursionError):
            raise forms.ValidationError("The roles were damaged on their way here.") from None

    def _from_pickers(self, data: Mapping[str, Any]) -> Reading:
        # The page holds all that was settled, since it may not show every table.
        before = checked_reading(json.loads(data.get("settled") or "{}"), "reading")
        tables = {(table["file"], table["name"]): table for table in before.get("table", [])}
        for prefix in (name for name in data if re.fullmatch(r"table-\d+", name)):
            file, name = json.loads(data[prefix])
            picked, earlier = _picked(data, prefix), tables.get((file, name), {})
            if not any(part not in (None, {}) for part in picked.values()):
                tables.pop((file, name), None)
            elif not picked.items() <= earlier.items():
                tables[file, name] = {"file": file, "name": name, **picked}
        return checked_reading(before | {"table": list(tables.values())}, "reading")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(data) != (initial or {})


def naming_fields(message: str, label_of: Callable[[str], str]) -> str:
    """Importers name the command line's flags; a page has a field for each."""

    def field(flag: re.Match[str]) -> str:
        return f"the field “{label_of(flag[1])}”{' as ' if flag[2] == '=' else ''}"

    message = re.sub(r"(--fact (\w+))=VALUE, such as \2=", r"\1, such as ", message)
    message = re.sub(r"--fact (\w+)(=VALUE|=N(?:AME)?\b|=|)", field, message)
    message = message.replace("with --column", "in the picker above the column")
    message = re.sub(r"in what --save-reading writes.*", "in the fields above its rows", message)
    message = re.sub(r"--only\b", "the field “Only benchmarks matching”", message)
    # Within a sentence, `--format` is another tool's.
    return _FLAG_FIELDS.get(message, message)
