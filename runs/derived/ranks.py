"""Each group's ranks, leader, floor and records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, FloatField, Func, OuterRef

from runs.db.bulk import raw_rows
from runs.derived.expected import Expected, Row, columns
from runs.derived.flags import Findings, flags_and_sums
from runs.derived.floors import floor_columns, physics_of, share_of_limit
from runs.derived.standings import Standings
from runs.models import ComparisonGroup, Flag, Record, Run
from runs.policy.groups import GroupIdentity
from runs.policy.noise import DEFAULT_NOISE_BAND, ratio
from runs.policy.plausibility import OUTLIER, Physics, far_ahead
from runs.policy.ranking import Contender, rank
from runs.policy.records import HISTORY_POINTS, lead_changes, records
from runs.policy.units import lower_is_better

OUTLINE_POINTS = 48
Ranked = list[tuple[int, Contender]]
# The columns of a Contender, before its time.
_CONTENDING = ("id", "value", "low", "high", "interval_is_stated", "source_native", "evidence")
# And those after its time.
_CONTENDING_LAST = ("implementation_digest", "minimum", "maximum")
_RECORD_LINKS = ("operation_id", "hardware_id", "project_id", "source_id")


class _Seconds(Func):
    """A time as seconds since 1970, which is far cheaper to fetch than a datetime."""

    output_field = FloatField()
    template = "ROUND(DATE_PART('epoch', %(expressions)s) * 1000) / 1000"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "ROUND((JULIANDAY(%(expressions)s) - 2440587.5) * 86400, 3)"
        return self.as_sql(compiler, connection, template=template, **context)


def contender(run: Run) -> Contender:
    stated = (getattr(run, column) for column in _CONTENDING)
    last = (getattr(run, column) for column in _CONTENDING_LAST)
    return Contender._make([*stated, run.observed_at.timestamp(), *last])


def contenders_in(group_ids: Sequence[int]) -> dict[int, list[Contender]]:
    rows = (
        Run.objects.eligible()
        .filter(group__among=group_ids)
        # Ranking walks them in this order, which is far faster if they lie so in memory.
        .order_by("value")
        .values_list("group_id", *_CONTENDING, _Seconds("observed_at"), *_CONTENDING_LAST)
    )
    contenders = defaultdict(list)
    for row in raw_rows(rows) if group_ids else ():
        contenders[row[0]].append(Contender._make(row[1:]))
    return contenders


def outline(ranked: Ranked) -> list[float]:
    """Every value of a small group; evenly spaced ones, with both ends, of a large one."""
    count = min(len(ranked), OUTLINE_POINTS)
    return [ranked[i * (len(ranked) - 1) // max(count - 1, 1)][1].value for i in range(count)]


def of_groups(ids: list[int]) -> Iterator[Expected]:
    contenders, rankings, summaries, announced = contenders_in(ids), {}, {}, []
    findings: Findings = {}
    physics, unlisted = physics_of(ids), _unlisted_in(ids)
    for group_id, band, native, *identity in ComparisonGroup.objects.filter(
        id__among=ids
    ).values_list("id", "protocol__noise_band", _is_native(), *ComparisonGroup.IDENTITY):
        runs, unit = contenders[group_id], GroupIdentity(*identity).unit
        lower, band = lower_is_better(unit), DEFAULT_NOISE_BAND if band is None else band
        ranked = rankings[group_id] = rank(runs, lower)
        leaders = lead_changes(runs, lower)
        floor = floor_columns(physics[group_id], ranked[0][1].value if ranked else None, unit)
        summaries[group_id] = _summary(ranked, leaders) | floor | {"source_native": native}
        listed, listed_leaders = ranked, leaders
        if group_id in unlisted:
            # They rank, but set no record and neither raise nor lift another run's flag.
            others = [run for run in runs if run.id not in unlisted[group_id]]
            listed, listed_leaders = rank(others, lower), lead_changes(others, lower)
            if ranked[0][1].id in unlisted[group_id]:
                findings |= _outlier(group_id, ranked, unit)
        summaries[group_id] |= _listed_summary(listed, physics[group_id], unit)
        announced += [_record(group_id, *pair) for pair in records(listed_leaders, band)]
        findings |= _outlier(group_id, listed, unit)
    yield Standings(rankings)
    yield columns(ComparisonGroup, summaries)
    yield Expected(Record.objects.filter(group__among=ids), ("run_id",), _linked(announced))
    flags = Flag.objects.filter(group__among=ids, code=OUTLIER)
    flagged = {*flags.values_list("run_id", flat=True), *(run_id for run_id, _ in findings)}
    yield from flags_and_sums(flags, findings, flagged)


def _is_native() -> Any:
    """By its standing runs. A group with none left goes by those that it had."""
    runs = Run.objects.public().filter(group=OuterRef("id"))
    native = runs.filter(source_native=True)
    return Exists(native.uncorrected()) | (Exists(native) & ~Exists(runs.uncorrected()))


def _unlisted_in(group_ids: Sequence[int]) -> dict[int, set[int]]:
    """The ids of the eligible runs that are unlisted, for the few groups that have any."""
    runs = Run.objects.eligible().filter(group__among=group_ids, unlisted=True)
    found = defaultdict(set)
    for group_id, run_id in runs.values_list("group", "id"):
        found[group_id].add(run_id)
    return found


def _outlier(group_id: int, ranked: Ranked, unit: str) -> Findings:
    finding = far_ahead(ranked, unit)
    return {(ranked[0][1].id, finding.code): (group_id, finding)} if finding else {}


def _listed_summary(listed: Ranked, physics: Physics, unit: str) -> Row:
    leader = listed[0][1] if listed else None
    return {
        "listed_size": len(listed),
        "listed_kernels": len({run.implementation for _, run in listed}),
        "listed_leader_id": leader.id if leader else None,
        "listed_share": share_of_limit(physics, leader.value if leader else None, unit),
    }


def _summary(ranked: Ranked, leaders: list[Contender]) -> Row:
    return {
        "size": len(ranked),
        "leader_id": ranked[0][1].id if ranked else None,
        "outline": outline(ranked),
        "history": [run.id for run in leaders[:1] + leaders[1:][1 - HISTORY_POINTS :]],
    }


def _record(group_id: int, run: Contender, previous: Contender) -> Row:
    return {
        "run_id": run.id,
        "previous_id": previous.id,
        "group_id": group_id,
        "ratio": ratio(run.value, previous.value),
        "at": datetime.fromtimestamp(run.observed, UTC),
    }


def _linked(rows: list[Row]) -> list[Row]:
    """Each commit replaces a series' result, so none is announced."""
    runs = Run.objects.filter(id__among=[row["run_id"] for row in rows], point=None)
    links = {run.pop("id"): run for run in runs.values("id", *_RECORD_LINKS)}
    return [row | links[row["run_id"]] for row in rows if row["run_id"] in links]
