"""Stores each group's ranks, leader and records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, FloatField, Func, OuterRef

from runs.actions.bulk import chunked, insert, raw_rows, update
from runs.actions.flags import Findings, store_findings
from runs.actions.standings import store_standings
from runs.actions.summaries import summarize
from runs.models import ComparisonGroup, Coverage, Flag, Project, Record, Run, Standing, Win
from runs.policy.noise import DEFAULT_NOISE_BAND, ratio
from runs.policy.plausibility import OUTLIER, far_ahead
from runs.policy.ranking import Contender, rank
from runs.policy.records import lead_changes, records
from runs.policy.units import lower_is_better

OUTLINE_POINTS = 48
HISTORY_POINTS = 100
WRITTEN_BY_RERANK = (ComparisonGroup, Coverage, Flag, Project, Record, Standing, Win)
Ranked = list[tuple[int, Contender]]


class _Seconds(Func):
    """A time as seconds since 1970, which is far cheaper to fetch than a datetime."""

    output_field = FloatField()
    template = "ROUND(DATE_PART('epoch', %(expressions)s) * 1000) / 1000"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "ROUND((JULIANDAY(%(expressions)s) - 2440587.5) * 86400, 3)"
        return self.as_sql(compiler, connection, template=template, **context)


def contenders_in(group_ids: Sequence[int]) -> dict[int, list[Contender]]:
    rows = (
        Run.objects.eligible()
        .filter(group__among=group_ids)
        # Ranking walks them in this order, which is far faster if they lie so in memory.
        .order_by("value")
        .values_list(
            "group_id",
            "id",
            "value",
            "low",
            "high",
            "interval_is_stated",
            "source_native",
            "evidence",
            _Seconds("observed_at"),
            "implementation_digest",
        )
    )
    contenders = defaultdict(list)
    for row in raw_rows(rows) if group_ids else ():
        contenders[row[0]].append(Contender._make(row[1:]))
    return contenders


def outline(ranked: Ranked) -> list[float]:
    """Every value of a small group; evenly spaced ones, with both ends, of a large one."""
    count = min(len(ranked), OUTLINE_POINTS)
    return [ranked[i * (len(ranked) - 1) // max(count - 1, 1)][1].value for i in range(count)]


@dataclass
class Ranking:
    """What a chunk of groups ought to hold."""

    ranked: dict[int, Ranked] = field(default_factory=dict)
    summaries: list[dict[str, Any]] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)
    findings: Findings = field(default_factory=dict)


def ranking_of(group_ids: Sequence[int]) -> Ranking:
    contenders, result = contenders_in(group_ids), Ranking()
    groups = ComparisonGroup.objects.filter(id__among=group_ids)
    is_native = Exists(Run.objects.listed().filter(group=OuterRef("id"), source_native=True))
    for group_id, metric, band, native in groups.values_list(
        "id", "metric", "protocol__noise_band", is_native
    ):
        runs, unit = contenders[group_id], metric.rpartition(":")[2]
        lower, band = lower_is_better(unit), DEFAULT_NOISE_BAND if band is None else band
        ranked = result.ranked[group_id] = rank(runs, lower)
        leaders = lead_changes(runs, lower)
        result.summaries.append(_summary(group_id, ranked, leaders) | {"source_native": native})
        result.records += [_record(group_id, *pair) for pair in records(leaders, band)]
        if finding := far_ahead(ranked, unit):
            result.findings[ranked[0][1].id, finding.code] = (group_id, finding)
    return result


def rerank(group_ids: Iterable[int]) -> None:
    ids = sorted(set(group_ids))
    for chunk in chunked(ids):
        result = ranking_of(chunk)
        store_standings(result.ranked)
        update(ComparisonGroup, result.summaries)
        Record.objects.filter(group__among=chunk).delete()
        insert(Record, result.records)
        store_findings(Flag.objects.filter(group__among=chunk, code=OUTLIER), result.findings)
    summarize(ids)


def _summary(group_id: int, ranked: Ranked, leaders: list[Contender]) -> dict[str, Any]:
    return {
        "id": group_id,
        "size": len(ranked),
        "leader_id": ranked[0][1].id if ranked else None,
        "outline": outline(ranked),
        "history": [run.id for run in leaders[:1] + leaders[1:][1 - HISTORY_POINTS :]],
    }


def _record(group_id: int, run: Contender, previous: Contender) -> dict[str, Any]:
    return {
        "run_id": run.id,
        "previous_id": previous.id,
        "group_id": group_id,
        "ratio": ratio(run.value, previous.value),
        "at": datetime.fromtimestamp(run.observed, UTC),
    }
