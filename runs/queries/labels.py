"""Names for things that stand side by side. Two never share one."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from runs.models import Implementation, Run
from runs.policy.units import format_value

# A name is that of a link, which is fetched only if it tells the rows apart.
_OF_RUNS: Sequence[str | Callable[[Run], Any]] = (
    "project",
    lambda run: run.implementation and run.implementation.revision,
    "hardware",
    lambda run: run.group.workload and run.group.workload.summary[:60],
    lambda run: f"{run.observed_at:%Y-%m-%d}",
    lambda run: run.value and format_value(run.value, run.unit),
    lambda run: f"{run.observed_at:%H:%M:%S} UTC",
    lambda run: f"run {run.hex[:8]}",
)
_OF_IMPLEMENTATIONS: Sequence[str | Callable[[Implementation], Any]] = (
    "project",
    lambda implementation: implementation.revision,
    lambda implementation: implementation.hex[:8],
)


def _told_apart(rows: Sequence[Any], names: list[str], details: Sequence[Any]) -> list[str]:
    """Adds to each name that repeats the first details in which its bearers differ."""
    added: list[tuple[str, ...]] = [()] * len(rows)
    for detail in details:
        labels = list(zip(names, added, strict=True))
        if len(set(labels)) == len(labels):
            break
        if isinstance(detail, str):
            if len({getattr(row, f"{detail}_id") for row in rows}) == 1:
                continue
            detail = attrgetter(detail)
        repeated = [label for label, count in Counter(labels).items() if count > 1]
        for label in repeated:
            texts = {n: str(detail(rows[n]) or "") for n, own in enumerate(labels) if own == label}
            if len(set(texts.values())) == 1:
                continue
            for n, text in texts.items():
                if text:
                    added[n] += (text,)
    return [f"{n} ({', '.join(more)})" if more else n for n, more in zip(names, added, strict=True)]


def run_labels(runs: Sequence[Run]) -> list[str]:
    return _told_apart(runs, [run.implementation_name for run in runs], _OF_RUNS)


def implementation_labels(rows: Sequence[Implementation]) -> list[str]:
    return _told_apart(rows, [row.name for row in rows], _OF_IMPLEMENTATIONS)
