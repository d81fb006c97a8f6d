"""A reading: what a person has settled for each table, as an option and as a TOML file.

As an option it is the file's content as JSON, since an import stores it. A table that `is_saved`
came from a file, and so lists all its columns, but perhaps as they were in earlier results.
"""

import json
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import PurePath
from typing import Any

from runs.importers.readings.roles import ROLES, TABLE_FACTS, UNDECIDED, TableReading
from runs.importers.results.nodes import Node
from runs.manifests.problems import InvalidInput, Where, printable

Reading = dict[str, Any]
_INTRODUCTION = f"""\
# How KernelIndex reads these tables. Edit it, and give it to --reading.
# Whatever stands here counts as settled, so look over the lines that are marked as guesses.
# Roles: {", ".join(ROLES)}.
"""


def _keys(node: Node, known: Sequence[str]) -> None:
    for key, child in node.pairs():
        if key not in known:
            raise InvalidInput.at(child.where, f"is not one of {', '.join(known)}")


def _facts(node: Node) -> dict[str, str]:
    return {
        name: fact.value.isoformat() if isinstance(fact.value, date) else _text(fact)
        for name, fact in node.pairs()
    }


def _text(fact: Node) -> str:
    return str(fact.value).lower() if isinstance(fact.value, bool) else fact.text("")


def _table(node: Node) -> dict[str, Any]:
    _keys(node, ("file", "name", "skip", "facts", "columns", "is_saved"))
    _keys(node["facts"], TABLE_FACTS)
    columns = {}
    for heading, role in node["columns"].pairs():
        if role.text() not in (*ROLES, UNDECIDED):
            raise role.wrong(f"must be a role: {', '.join(ROLES)}")
        if role.text() != UNDECIDED:
            columns[heading] = role.text()
    return {
        "file": node["file"].text(),
        "name": node["name"].text(),
        "skip": node["skip"].flag() if node["skip"] else None,
        "columns": columns,
        "facts": _facts(node["facts"]),
        "is_saved": node["is_saved"].flag(),
    }


def checked_reading(document: Any, name: str) -> Reading:
    """Empty if it says nothing. Raises InvalidInput."""
    node = Node(document, Where(name))
    _keys(node, ("facts", "table"))
    facts, tables = _facts(node["facts"]), [_table(each) for each in node["table"].items()]
    names = Counter((table["file"], table["name"]) for table in tables)
    for (file, table), count in names.items():
        if count > 1:
            raise InvalidInput.at(name, f"has the table “{table}” of {file} twice")
    return {"facts": facts, "table": tables} if facts or tables else {}


def parse_reading(text: str, name: str) -> Reading:
    """Raises InvalidInput."""
    try:
        reading = checked_reading(tomllib.loads(text), name)
    except (ValueError, RecursionError) as error:
        raise InvalidInput.at(name, f"is not valid TOML: {error}") from None
    for table in reading.get("table", []):
        table["is_saved"] = True
    return reading


def _quoted(text: str) -> str:
    """Printable text is quoted alike in JSON and TOML."""
    return json.dumps(printable(text), ensure_ascii=False)


def _lines(values: Mapping[str, str], remarks: Mapping[str, str]) -> Iterator[str]:
    for key, value in values.items():
        name = key if key.isidentifier() and key.isascii() else _quoted(key)
        remark = f"  # {printable(remarks[key])}" if key in remarks else ""
        yield f"{name} = {_quoted(value)}{remark}"


def reading_text(tables: Sequence[TableReading], facts: Mapping[str, str]) -> str:
    """`facts` are those that were given for all tables."""
    lines = [_INTRODUCTION, "# For all tables. --fact replaces these.", "[facts]"]
    lines += _lines(facts, {"observed_at": "Remove it, if later results are read by this file."})
    # A file's folder is kept only where it is needed, since CI has other folders.
    short_names = Counter(PurePath(file).name for file in {table.file for table in tables})
    for table in tables:
        short_name = PurePath(table.file).name
        file = short_name if short_names[short_name] == 1 else table.file
        lines += ["", "[[table]]", *_lines({"file": file, "name": table.name}, {})]
        lines.append(f"skip = {str(table.is_skipped).lower()}")
        lines += ["", "[table.facts]"]
        lines += _lines(table.facts, dict.fromkeys(table.guessed_facts, "A guess."))
        lines += [f'# {name} = ""  # To be answered.' for name in table.asked_facts]
        if not table.is_skipped:
            lines += ["", "[table.columns]", *_lines(table.roles, table.remarks)]
    return "\n".join(lines) + "\n"


def settled_for(reading: Mapping[str, Any], file: str, batch: Sequence[str]) -> dict[str, Any]:
    """What a reading says of each table of one file, by the table's name."""

    def is_about(named: str, path: str) -> bool:
        return path == named or path.endswith(f"/{named}")

    tables = reading.get("table", [])
    files = {table["file"] for table in tables}
    named = max((each for each in files if is_about(each, file)), key=len, default="")
    # CI often puts the commit in a file's name, so the reading of one file fits any name.
    if not named and len(files) == 1 and tables[0].get("is_saved"):
        [only] = files
        named = "" if any(is_about(only, other) for other in batch) else only
    return {table["name"]: table for table in tables if table["file"] == named}
