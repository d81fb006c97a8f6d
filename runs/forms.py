"""What admin's preview, /submit and the API share: the role picker, and fields for flags."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from django import forms

from runs.importers.tabular.roles import ROLES, UNDECIDED, TableReading, parse_columns
from runs.manifests.problems import InvalidInput

# Below Django's limit on the fields of a request.
_MOST_PICKERS = 600
_MOST_TABLES = 20
_FLAG_FIELDS = {"--column": "Column roles", "--format": "Format"}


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


def role_picker(tables: Sequence[Mapping[str, Any]], given: Mapping[str, str]) -> dict[str, Any]:
    """For `runs/_role_picker.html`, from what `previews_of` gives and the roles chosen so far.

    A role goes by its heading, so a heading in several tables has one picker.
    """
    offered: set[str] = set()

    def with_choices(column: Mapping[str, Any]) -> dict[str, Any]:
        heading, role = column["heading"], column["role"]
        shown = {**column, "label": ROLES.get(role, "Choose…"), "is_undecided": role == UNDECIDED}
        if heading in offered or len(offered) == _MOST_PICKERS:
            return shown
        offered.add(heading)
        is_chosen = heading in given
        inferred = "Infer it" if is_chosen else shown["label"]
        return shown | {
            "number": len(offered),
            "inferred": inferred,
            "choices": [
                (f"{heading}={name}", label, is_chosen and name == given[heading])
                for name, label in ROLES.items()
            ],
        }

    shown = [{**table, "columns": list(map(with_choices, table["columns"]))} for table in tables]
    return {"tables": shown, "others": {h: role for h, role in given.items() if h not in offered}}


def previews_of(tables: Iterable[TableReading]) -> list[dict[str, Any]]:
    """As JSON that keeps its order. Of tables with the same headings, the first stands for all."""
    previews: dict[tuple[str, ...], dict[str, Any]] = {}
    for table in tables:
        if not table.first_rows or len(previews) == _MOST_TABLES:
            continue
        headings = tuple(table.first_rows[0])
        columns = [
            {"heading": h, "role": table.roles[h], "implementation": table.implementations.get(h)}
            for h in headings
        ]
        rows = [list(row.values()) for row in table.first_rows]
        preview = {"file": table.file, "line": table.line, "columns": columns, "rows": rows}
        previews.setdefault(headings, preview)
    return list(previews.values())


def naming_fields(message: str, label_of: Callable[[str], str]) -> str:
    """Importers name the command line's flags; a page has a field for each."""

    def field(flag: re.Match[str]) -> str:
        return f"the field “{label_of(flag[1])}”{' as ' if flag[2] == '=' else ''}"

    message = re.sub(r"(--fact (\w+))=VALUE, such as \2=", r"\1, such as ", message)
    message = re.sub(r"--fact (\w+)(=VALUE|=N(?:AME)?\b|=|)", field, message)
    message = message.replace("with --column", "in the picker above the column")
    message = re.sub(r"--only\b", "the field “Only benchmarks matching”", message)
    # Within a sentence, `--format` is another tool's.
    return _FLAG_FIELDS.get(message, message)
