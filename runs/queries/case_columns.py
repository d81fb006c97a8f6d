"""Columns."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from runs.models import Run
from runs.policy.frozen import Column, Kind
from runs.queries.cases import Case


def _column(name: str, heading: str, kind: Kind, path: str = "") -> Column:
    return Column(name, heading, kind, attrgetter(path or name))


def _marks(run: Run) -> str | None:
    return ", ".join(state.name for state in run.states) or None


def case_columns(names: Sequence[str]) -> list[Column]:
    """The second side is the baseline. With one name there is none, and a score stands instead."""

    def side(at: int, prefix: str, heading: str) -> list[Column]:
        def of(read: Callable[[Run], Any]) -> Callable[[Case], Any]:
            return lambda case: read(run) if (run := case.runs[at]) else None

        return [
            Column(f"{prefix}name", heading, "text", of(lambda run: names[at])),
            Column(f"{prefix}value", f"{heading}’s value", "value", of(attrgetter("value"))),
            Column(f"{prefix}marks", f"{heading}’s marks", "text", of(_marks)),
        ]

    figures = [_column("score", "Score", "score")]
    if len(names) == 2:
        figures = [*side(1, "baseline_", "Baseline"), _column("speedup", "Speedup", "ratio")]
    return [
        _column("case", "Case", "text", "label"),
        *side(0, "", "System"),
        *figures,
        _column("unit", "Unit", "unit"),
        _column("result", "Result", "text"),
    ]
