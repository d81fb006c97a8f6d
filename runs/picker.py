"""The pickers with which /submit and admin's preview set each table's roles and facts."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from runs.forms import fact_label
from runs.importers.readings.roles import LAYOUT_FACTS, ROLES, UNDECIDED, TableReading
from runs.importers.readings.saved import settled_for

# Together, below Django's limit on the fields of a request.
_MOST_TABLES, _MOST_ROLES = 30, 500
_FACTS_OF_EACH_TABLE = ("operation", "gpu", "unit")


def _preview(table: TableReading, number: int, is_alone: bool) -> dict[str, Any]:
    headings = list(table.first_rows[0])
    places = {heading: place for place, heading in enumerate(table.roles)}
    usual = [] if is_alone else list(_FACTS_OF_EACH_TABLE)
    if any(table.implementations.values()):
        usual.append("headings")
    return {
        "number": number,
        "file": table.file,
        "line": table.line,
        "name": table.name,
        "is_alone": is_alone,
        "is_skipped": table.is_skipped,
        "columns": [
            {
                "place": places[heading],
                "heading": heading,
                "role": table.roles[heading],
                "is_guessed": heading in table.remarks,
                "implementation": table.implementations.get(heading),
            }
            for heading in headings
        ],
        "rows": [list(row.values()) for row in table.first_rows],
        "facts": list(dict.fromkeys([*usual, *table.asked_facts, *table.facts])),
        "asked": table.asked_facts,
        "guessed": {name: table.facts[name] for name in table.guessed_facts},
    }


def previews_of(tables: Sequence[TableReading]) -> list[dict[str, Any]]:
    """As JSON that keeps its order. Of too many tables, those with a question are shown."""

    def is_settled(number: int) -> bool:
        return not tables[number].asked_facts and UNDECIDED not in tables[number].roles.values()

    numbers = [number for number, table in enumerate(tables) if table.first_rows]
    shown = sorted(sorted(numbers, key=is_settled)[:_MOST_TABLES])
    return [_preview(tables[number], number, len(tables) == 1) for number in shown]


def _column(column: Mapping[str, Any], chosen: str | None) -> dict[str, Any]:
    heading, role = column["heading"], column["role"]
    label = ROLES.get(role, "Choose…")
    if column["is_guessed"] and role != UNDECIDED:
        label += " (a guess)"
    return {
        **column,
        "label": "Infer it" if chosen else label,
        "is_undecided": role == UNDECIDED,
        "choices": [(f"{heading}={name}", text, name == chosen) for name, text in ROLES.items()],
    }


def _table(table: Mapping[str, Any], own: Mapping[str, Any], room: int) -> dict[str, Any]:
    roles, facts = own.get("columns", {}), own.get("facts", {})
    columns = [_column(column, roles.get(column["heading"])) for column in table["columns"]]
    for column in columns[max(room, 0) :]:
        column["choices"] = []
    offered = {column["heading"] for column in columns if column["choices"]}
    return {
        **table,
        "id": f"table-{table['number']}",
        "key": json.dumps([own.get("file", table["file"]), table["name"]]),
        "skip": {True: "yes", False: "no"}.get(own.get("skip"), ""),  # type: ignore[arg-type]
        "columns": columns,
        "other_roles": [f"{h}={role}" for h, role in roles.items() if h not in offered],
        "facts": [
            {
                "name": name,
                "label": fact_label(name),
                "value": facts.get(name, ""),
                "guess": table["guessed"].get(name, ""),
                "is_asked": name in table["asked"],
                "choices": LAYOUT_FACTS.get(name, ()),
            }
            for name in table["facts"]
        ],
    }


def role_picker(
    tables: Sequence[Mapping[str, Any]], reading: Mapping[str, Any], for_all: Mapping[str, str]
) -> dict[str, Any]:
    """For `runs/_role_picker.html`, from what `previews_of` gives and what is settled so far."""
    files, shown, room = [table["file"] for table in tables], [], _MOST_ROLES
    for table in tables:
        own = settled_for(reading, table["file"], files).get(table["name"], {})
        shown.append(_table(table, own, room))
        room -= len(table["columns"])
    return {"tables": shown, "settled": json.dumps(reading), "for_all": for_all}
