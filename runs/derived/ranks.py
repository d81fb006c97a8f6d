"""Each group's ranks, leader and records."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, FloatField, Func, OuterRef

from runs.db.bulk import raw_rows
from runs.derived.expected import Expected, Row, columns
from runs.derived.flags import Findings, flags_and_sums
from runs.derived.floors import stored_floor
from runs.derived.standings import Standings
from runs.models import ComparisonGroup, Flag, Record, Run
from runs.policy.floors import TimeFloor
from runs.policy.groups import unit_of
from runs.policy.noise import DEFAULT_NOISE_BAND, ratio
from runs.policy.plausibility import OUTLIER, far_ahead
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


def contenders_in(group_ids: Collection[int]) -> dict[int, list[Contender]]:
    if not group_ids:
        return {}
    rows = (
        Run.objects.eligible()
        .filter(group__among=group_ids)
        # The first two pick the index that reads the table from front to back. Ranking walks
        # them by value, which is far faster if they lie so in memory.
        .order_by("group", "source", "value")
        .values_list("group_id", *_CONTENDING, _Seconds("observed_at"), *_CONTENDING_LAST)
    )
    contenders = defaultdict(list)
    for row in raw_rows(rows):
        contenders[row[0]].append(Contender._make(row[1:]))
    return contenders


def outline(ranked: Ranked) -> list[float]:
    """Every value of a small group; evenly spaced ones, with both ends, of a large one."""
    count = min(len(ranked), OUTLINE_POINTS)
    return [ranked[i * (len(ranked) - 1) // max(count - 1, 1)][1].value for i in range(count)]


def of_groups(ids: set[int]) -> Iterator[Expected]:
    contenders, rankings, summaries, announced = contenders_in(ids), {}, {}, []
    findings: Findings = {}
    unlisted = _unlisted_in(ids)
    groups = ComparisonGroup.objects.filter(id__among=ids).values_list(
        "id", "metric", "protocol__noise_band", "floor_facts", _is_native()
    )
    for group_id, metric, band, floor_facts, native in groups:
        runs, unit = contenders[group_id], unit_of(metric)
        floor = stored_floor(floor_facts)
        lower, band = lower_is_better(unit), DEFAULT_NOISE_BAND if band is None else band
        ranked = rankings[group_id] = rank(runs, lower)
        leaders = lead_changes(runs, lower)
        share = _leader_share(ranked, floor, unit)
        listed, listed_leaders, listed_share = ranked, leaders, share
        if group_id in unlisted:
            # They rank, but set no record and neither raise nor lift another run's flag.
            others = [run for run in runs if run.id not in unlisted[group_id]]
            listed, listed_leaders = rank(others, lower), lead_changes(others, lower)
            listed_share = _leader_share(listed, floor, unit)
            if ranked[0][1].id in unlisted[group_id]:
                findings |= _outlier(group_id, ranked, unit)
        summaries[group_id] = {
            **_summary(ranked, leaders),
            **_listed_summary(listed),
            "source_native": native,
            "leader_share": share,
            "listed_share": listed_share,
        }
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
    return Exists(native) & (Exists(native.uncorrected()) | ~Exists(runs.uncorrected()))


def _unlisted_in(group_ids: set[int]) -> dict[int, set[int]]:
    """The ids of the eligible runs that are unlisted, for the few groups that have any."""
    runs = Run.objects.eligible().filter(group__among=group_ids, unlisted=True)
    found = defaultdict(set)
    for group_id, run_id in runs.values_list("group", "id"):
        found[group_id].add(run_id)
    return found


def _outlier(group_id: int, ranked: Ranked, unit: str) -> Findings:
    finding = far_ahead(ranked, unit)
    return {(ranked[0][1].id, finding.code): (group_id, finding)} if finding else {}


def _leader_share(ranked: Ranked, floor: TimeFloor | None, unit: str) -> float | None:
    """How near the leader comes to the hardware's limit."""
    if not ranked or not floor:
        return None
    limit = floor.limit(ranked[0][1].value, unit)
    return limit.share if limit else None


def _listed_summary(listed: Ranked) -> Row:
    return {
        "listed_size": len(listed),
        "listed_kernels": len({run.implementation for _, run in listed}),
        "listed_leader_id": listed[0][1].id if listed else None,
    }


def _summary(ranked: Ranked, leaders: list[Contender]) -> Row:
    first, later = leaders[:1], leaders[1:]
    latest = later[-(HISTORY_POINTS - 1) :]
    return {
        "size": len(ranked),
        "leader_id": ranked[0][1].id if ranked else None,
        "outline": outline(ranked),
        "history": [run.id for run in first + latest],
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
