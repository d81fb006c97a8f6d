"""One run against another on many cases: a system's problems, or two implementations."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import Field

from runs.queries.cases import Pairing, arranged
from runs.queries.head_to_head import HeadToHead, SetUp
from runs.tables.column import Column, json_only, page_of_row, through
from runs.tables.groups import GroupBrief
from runs.tables.runs import RunGap, RunRow, marks_of
from runs.tables.shape import Text, shape_of
from runs.tables.table import Filters, Table


class CaseKeys(NamedTuple):
    """What JSON calls a case's label and its two runs."""

    label: str
    first: str
    second: str


def _side(link: str, key: str, name: str, prefix: str, heading: str) -> list[Column]:
    """`link` is the pairing's attribute, and `name` is whose side it is."""
    columns = [
        Column(f"{prefix}name", Text, lambda run: name, key=None, heading=heading),
        Column(
            f"{prefix}value",
            float,
            "value",
            key=f"{key}.value",
            heading=f"{heading}’s value",
            kind="value",
        ),
        Column(f"{prefix}marks", Text, marks_of, heading=f"{heading}’s marks"),
    ]
    return through(link, columns)


def case_columns(keys: CaseKeys, names: Sequence[str] = ("", "")) -> list[Column]:
    """The second side is the baseline. With one name there is none, and a score stands instead."""
    figures = [Column("score", float | None, heading="Score", kind="score")]
    addresses = [Column("url", str, page_of_row("first"), key=f"{keys.first}.url")]
    if len(names) == 2:
        figures = [
            *_side("second", keys.second, names[1], "baseline_", "Baseline"),
            Column("speedup", float | None, heading="Speedup", kind="ratio"),
            json_only("score", float | None),
        ]
        addresses.append(
            Column("baseline_url", str, page_of_row("second"), key=f"{keys.second}.url")
        )
    return [
        Column("case", str, "label", key=keys.label, heading="Case"),
        *_side("first", keys.first, names[0], "", "System"),
        *figures,
        Column("unit", Text, heading="Unit", kind="unit"),
        Column("result", heading="Result"),
        *addresses,
        json_only("gap", RunGap | None),
        json_only("first", RunRow | None, key=keys.first),
        json_only("second", RunRow | None, key=keys.second),
    ]


class CaseFilters(Filters):
    sort: Literal["problem", "value", "best", "worst"] = "problem"
    result: str = Field(
        default="", description="Only the cases that end so, such as `compile error`."
    )

    def cases_table(
        self, name: str, columns: list[Column], cases: Sequence[Pairing], caveats: Sequence[str]
    ) -> Table:
        rows = arranged(cases, self.sort, self.result)
        return Table(name, columns, rows, filters=self, caveats=caveats, run="first")


_SIDES = CaseKeys("label", "a", "b")
SharedCase: Any = shape_of(
    "SharedCase",
    [*case_columns(_SIDES), json_only("group", GroupBrief), json_only("verdict", Text)],
)


class HeadToHeadFilters(CaseFilters):
    a: str = Field(default="", description="An implementation's slug, or a revision's digest.")
    b: str = ""
    series: int | None = Field(default=None, ge=1, description="The number of one set-up, from 1.")

    def table(self, result: HeadToHead, setup: SetUp) -> Table:
        columns = case_columns(_SIDES, setup.names)
        return self.cases_table(" against ".join(setup.names), columns, setup.cases, result.caveats)
