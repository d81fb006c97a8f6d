"""A table as a snapshot keeps it: plain cells, each row with the runs that it rests on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any, Literal, NamedTuple

from runs.manifests.canonical import canonical_text, digest_of_bytes
from runs.policy.units import format_ratio, format_value

# A `value` is in the unit that its row's `unit` cell names.
Kind = Literal["text", "count", "share", "ratio", "score", "value", "unit"]


class Heading(NamedTuple):
    name: str
    heading: str
    kind: Kind


def in_group(group: str, heading: str) -> str:
    """The heading of one of several columns that stand together, as a level's do."""
    return f"{group}: {heading}"


def own_heading(heading: str) -> str:
    """Without its group."""
    return heading.rpartition(": ")[2]


def heading_groups(headings: Iterable[str]) -> list[tuple[str, int]]:
    """The row above the headings: each group and how many it spans. Empty if there are none."""
    groups = [heading.rpartition(": ")[0] for heading in headings]
    return [(group, len(list(same))) for group, same in groupby(groups)] if any(groups) else []


class Line(NamedTuple):
    cells: Sequence[Any]
    runs: Sequence[str]


@dataclass(frozen=True)
class FrozenTable:
    """A withdrawal takes out lines, and the rest only with the last of them.

    So the title and subject may name only what every line shares.
    """

    title: str
    subject: str
    rules: Sequence[str]
    caveats: Sequence[str]
    credits: Sequence[str]
    columns: Sequence[Heading]
    # The column that is drawn as bars, if any.
    barred: str
    lines: Sequence[Line]
    origin: str

    def texts(self, day: date) -> tuple[str, list[str]]:
        """The canonical text of the whole, which names its rows by digest, and of each row."""
        rows = [
            canonical_text({"cells": list(line.cells), "runs": sorted(set(line.runs))})
            for line in self.lines
        ]
        whole = {
            "v": 1,
            "date": day.isoformat(),
            **{name: getattr(self, name) for name in ("title", "subject", "barred")},
            "rules": list(self.rules),
            "caveats": list(self.caveats),
            "credits": list(self.credits),
            "columns": [column._asdict() for column in self.columns],
            "rows": [digest_of_text(row) for row in rows],
        }
        return canonical_text(whole), rows


def digest_of_text(text: str) -> str:
    return digest_of_bytes(text.encode())


def cell_text(value: Any, kind: str, unit: str = "") -> str:
    if value is None or value == "":
        return "–"
    match kind:
        case "count":
            return f"{value:,}"
        case "share":
            return f"{value * 100:.1f}".removesuffix(".0") + "%"
        case "ratio":
            return format_ratio(value)
        case "score":
            return f"{value:.4f}"
        case "value":
            return format_value(value, unit)
    return str(value)
