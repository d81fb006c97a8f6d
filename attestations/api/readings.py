"""How an upload's tables were read, in every answer to an upload."""

from collections.abc import Mapping, Sequence
from typing import Any

from ninja import Field

from runs.api.problem import Problem
from runs.importers.readings.proposal import MOST_GROUPS, Outline, proposal_of
from runs.importers.readings.roles import TableReading, columns_of
from runs.tables.shape import Shape


class ProposedRun(Shape):
    implementation: str
    rank: int
    value: float
    unit: str
    display: str


class ProposedGroup(Shape):
    operation: str
    case: str
    hardware: str
    checked: bool = Field(description="Whether a verdict says that the output was right.")
    leader: str
    runs: list[ProposedRun] = Field(description="The first of them, in rank order.")
    size: int
    kernels: int = Field(description="How many implementations those runs measure.")


class Proposal(Shape):
    groups: list[ProposedGroup] = Field(description=f"At most {MOST_GROUPS}.")
    totalGroups: int
    failedRuns: int
    guesses: list[str]
    leftOut: list[str]


class TablesRead(Shape):
    columns: dict[str, dict[str, str]] = Field(description="The role of each table's headings.")
    proposal: Proposal | None = Field(description="Null unless the reading has guesses.")


class UploadProblem(Problem):
    proposal: Proposal | None = Field(None, description="The reading that was not accepted.")


class Unaccepted(Exception):
    def __init__(self, proposal: Outline) -> None:
        guesses = " ".join(proposal["guesses"])
        super().__init__(
            f"Nothing was stored, since the reading has guesses. {guesses} "
            "If that is right, send it again with accept=true."
        )
        self.proposal = proposal


def tables_read(tables: Sequence[TableReading], skipped: Mapping[str, int]) -> dict[str, Any]:
    """A TablesRead."""
    return {"columns": columns_of(tables), "proposal": proposal_of(tables, skipped)}
