"""Record changes, and how one group's best value moved."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F, QuerySet

from runs.models import ComparisonGroup, Operation, Project, Record, Run, Source
from runs.policy.caveats import HISTORY_IS_CUT
from runs.policy.noise import Gap
from runs.policy.records import HISTORY_POINTS
from runs.queries.columns import named_result_columns
from runs.queries.groups import find_listed_group
from runs.queries.lookup import find_by_slug
from runs.queries.run_list import find_hardware

NEWEST_RECORDS = ("-at", "-run_id")
_RECORDS = Record.objects.select_related(
    *("run__implementation", "run__operation", "run__hardware"),
    *("previous__implementation", "group__workload"),
).only(
    *("ratio", "at", *named_result_columns("run__"), *named_result_columns("previous__")),
    *("run__benchmark", "run__published_at", "run__operation__name", "run__operation__slug"),
    *("run__hardware__name", "run__hardware__slug"),
    *(f"group__{column}" for column in ComparisonGroup.IDENTITY),
    *("group__key", "group__provisional_key", "group__floor_facts"),
    *("group__listed_size", "group__listed_share", "group__listed_leader"),
    *("group__workload__summary", "group__workload__axes"),
)
_LEADERS = (
    Run.objects.select_related("implementation")
    .only(*named_result_columns())
    .annotate(record_in=F("record__group"))
)


def record_subjects(**refs: str) -> dict[str, Any]:
    """The rows that filters name, by slug or by a group's key. Raises NotFound."""
    finders = {
        "operation": lambda slug: find_by_slug(Operation, slug),
        "group": find_listed_group,
        "project": lambda slug: find_by_slug(Project, slug),
        "hardware": find_hardware,
        "source": lambda slug: find_by_slug(Source, slug),
    }
    return {name: finders[name](ref) for name, ref in refs.items()}


def records(**subjects: Any) -> QuerySet[Record]:
    """Takes what `record_subjects` gives. Page it by NEWEST_RECORDS."""
    return _RECORDS.filter(**subjects)


def latest_records(most: int, **subjects: Any) -> list[Record]:
    return list(records(**subjects).order_by(*NEWEST_RECORDS)[:most])


@dataclass(frozen=True)
class Step:
    """A run that was the best when it was observed. `gap` is to the one before it, if listed."""

    run: Run
    gap: Gap | None
    is_record: bool


def history(group: ComparisonGroup) -> list[Step]:
    """Oldest first. A very long history keeps its first step and its newest ones."""
    runs: dict[int, Any] = {run.id: run for run in _LEADERS.filter(id__among=group.history)}
    steps: list[Step] = []
    for run in (runs[run_id] for run_id in group.history if run_id in runs):
        run.group = group
        is_after_cut = len(steps) == 1 and history_is_cut(group)
        gap = run.gap_to(steps[-1].run) if steps and not is_after_cut else None
        steps.append(Step(run, gap, run.record_in == group.id))
    return steps


def history_is_cut(group: ComparisonGroup) -> bool:
    return len(group.history) >= HISTORY_POINTS


def history_caveats(group: ComparisonGroup) -> list[str]:
    return [HISTORY_IS_CUT] if history_is_cut(group) else []
