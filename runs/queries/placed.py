"""A few runs of a ranking as plain rows. Whole runs would cost more than drawing them does."""

from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace
from typing import Any

from runs.addresses import address
from runs.db.plans import fetch_planned
from runs.manifests.canonical import hex_of
from runs.models import Run
from runs.models.group import BLOCK
from runs.policy.noise import Reading
from runs.policy.states import STATES, RunState, states_of
from runs.queries.rows import one_of

_STATE_COLUMNS = [state.column for state in STATES]
_SELECT = f"""
    SELECT run.id, run.digest, run.group_id, run.implementation_digest,
        COALESCE(implementation.name, run.name), run.value, run.low, run.high,
        run.minimum, run.maximum, run.observed_at, standing.rank, standing.position,
        {", ".join(f"run.{column}" for column in _STATE_COLUMNS)}
    FROM runs_standing standing JOIN runs_run run ON run.id = standing.run_id
    LEFT JOIN runs_implementation implementation ON implementation.id = run.implementation_id
"""


@dataclass(slots=True)
class Placed:
    """A ranked run. Its attributes are named as a `Run`'s, so the same filters take both."""

    id: int
    digest: str
    group_id: int
    implementation_digest: str
    implementation_name: str
    value: float
    low: float | None
    high: float | None
    minimum: float | None
    maximum: float | None
    observed_at: datetime
    rank: int
    position: int
    states: list[RunState]

    status = good_status = Run.good_status

    @property
    def hex(self) -> str:
        return hex_of(self.digest)

    @property
    def reading(self) -> Reading:
        return Reading(self.value, self.low, self.high, self.minimum, self.maximum)

    def get_absolute_url(self) -> str:
        return address("run", self.hex)


def _fetch(condition: str, *values: Any) -> list[Placed]:
    found = []
    for row in fetch_planned(f"{_SELECT} WHERE {condition}", *values):
        own, marks = row[: -len(_STATE_COLUMNS)], row[-len(_STATE_COLUMNS) :]
        marked = any(marks) and SimpleNamespace(**dict(zip(_STATE_COLUMNS, marks, strict=True)))
        found.append(Placed(*own, states_of(marked) if marked else []))  # type: ignore[call-arg]
    return found


def at_positions(
    group_id: int, first: int, last: int, with_leader: bool = False
) -> tuple[Any, ...]:
    """A condition on `standing` in the form that its index serves, and then its values."""
    blocks = sorted(
        {0 if with_leader else first // BLOCK, *range(first // BLOCK, last // BLOCK + 1)}
    )
    # Without a limit PostgreSQL expects thousands of rows from a large group, and scans every run.
    return (
        f"standing.group_id = %s AND {one_of('block', blocks)}"
        " AND (position BETWEEN %s AND %s OR position = %s)"
        f" ORDER BY block, position LIMIT {last - first + 2}",
        *(group_id, *blocks, first, last, int(with_leader)),
    )


def placed(group_id: int, first: int, last: int, *, with_leader: bool = False) -> list[Placed]:
    return _fetch(*at_positions(group_id, first, last, with_leader))


def best_rival(run: Run) -> Placed | None:
    """The best run of another implementation in its group."""
    condition = "standing.group_id = %s AND run.implementation_digest <> %s"
    found = _fetch(
        f"{condition} ORDER BY block, position LIMIT 1", run.group_id, run.implementation_digest
    )
    return found[0] if found else None
