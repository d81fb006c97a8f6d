"""The states that a run can be in. Ranks, badges, admin, exports and `verify` all read this."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False, kw_only=True)
class RunState:
    # Its word in badges and in JSON.
    name: str
    # The run's attribute that is set while it is in this state.
    column: str
    # Its badge's colour, and the section of the methodology that explains it.
    tone: str = "warn"
    section: str = "corrections"
    # Why a run in this state has no rank. Empty if it keeps its rank.
    unranks: str = ""
    # Whether the public sees only a tombstone.
    hides: bool = False
    # What a citation adds. It is formatted with `run`.
    notice: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Correction(RunState):
    """A state that someone decides on, for either kind of run. Its history says who and why."""

    # The actions of the audit events that begin and end it.
    made: str
    undone: str
    reason_column: str = ""
    # Other columns that go with it, as they are without it.
    extras: dict[str, Any] = field(default_factory=dict)
    # Whether an export that was built before it may no longer be served.
    takes_down: bool = False
    # The first version of the export that carries it.
    exported_since: int = 1

    @property
    def cleared(self) -> dict[str, Any]:
        """Its columns on a run that is not in this state."""
        columns = {self.column: None} | self.extras
        if self.reason_column:
            columns[self.reason_column] = ""
        return columns


RETRACTED = Correction(
    name="retracted",
    column="retracted_at",
    tone="bad",
    unranks="It was retracted.",
    notice="Retracted on {run.retracted_at:%Y-%m-%d}: {run.retraction_reason}",
    made="retracted",
    undone="reinstated",
    reason_column="retraction_reason",
    extras={"retracted_with_import": False},
    takes_down=True,
)
SUPERSEDED = Correction(
    name="superseded",
    column="superseded_by_id",
    unranks="A corrected run supersedes it.",
    notice="Superseded by {run.superseded_by.digest}.",
    made="superseded",
    undone="supersession undone",
)
WITHDRAWN = Correction(
    name="withdrawn",
    column="withdrawn_at",
    tone="bad",
    unranks="It was withdrawn.",
    hides=True,
    made="withdrawn",
    undone="withdrawal undone",
    reason_column="withdrawal_reason",
    takes_down=True,
)
HELD = RunState(
    name="held",
    column="held",
    tone="bad",
    section="checks",
    unranks="Its value looks impossible, so it is held until a curator clears it.",
    notice="Held for a curator's review.",
)
FLAGGED = RunState(name="flagged", column="flag_count", section="checks")
DISPUTED = RunState(
    name="disputed", column="disputed", section="reruns", notice="Disputed by a controlled rerun."
)
EXPOSED = RunState(name="exposed", column="exposed", section="advisories")
HISTORICAL = RunState(
    name="historical",
    column="historical",
    tone="plain",
    section="history",
    unranks="It is part of a project’s history: only a series’ newest result on the default "
    "branch ranks, and only while the project measures it.",
)
SELF_PUBLISHED = RunState(
    name="self-published",
    column="self_published",
    section="self-published",
    notice="Self-published by its project; nobody reviewed it.",
)

STATES = (
    RETRACTED,
    SUPERSEDED,
    WITHDRAWN,
    HELD,
    FLAGGED,
    DISPUTED,
    EXPOSED,
    HISTORICAL,
    SELF_PUBLISHED,
)
CORRECTIONS = tuple(state for state in STATES if isinstance(state, Correction))
UNRANKING = tuple(state for state in STATES if state.unranks)
HIDING = tuple(state for state in CORRECTIONS if state.hides)


def states_of(run: Any, among: Iterable[RunState]) -> list[RunState]:
    states = [state for state in among if getattr(run, state.column)]
    # A hold is a flag too, and is not told twice.
    if HELD in states and FLAGGED in states:
        states.remove(FLAGGED)
    return states
