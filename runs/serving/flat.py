"""Every public serving run in one CSV file."""

from typing import IO

from runs.models import ServingRun
from runs.policy.serving import Axis
from runs.policy.serving_words import accelerators
from runs.serving.tables import OF_RUN
from runs.tables.column import Column
from runs.tables.flat import ANY_RUN, ROWS_AT_ONCE, write_csv


def _main_axis(run: ServingRun) -> Axis:
    return next(iter(run.figures))


def _figure(run: ServingRun, axis: Axis) -> float | None:
    return float(run.figures[axis]) if axis in run.figures else None


def _latency(metric: str, statistic: str) -> Column:
    axis = Axis(metric, statistic, "ms")
    return Column(f"{metric}_{statistic}", source=lambda run: _figure(run, axis))


_COLUMNS = [
    Column("digest"),
    Column("rank"),
    Column("group_size", source="group.size"),
    *OF_RUN,
    Column("scenario"),
    Column("hardware", source="group.accelerator"),
    Column("accelerator_count", source=lambda run: accelerators(run.spec["topology"])),
    Column("configuration", source="configuration.name"),
    Column("stack", source="configuration.stack.name"),
    Column("dtype", source=lambda run: run.configuration.spec.get("dtype")),
    Column("status"),
    Column("metric", source=lambda run: _main_axis(run).metric),
    Column("statistic", source=lambda run: _main_axis(run).statistic),
    Column("value", source=lambda run: _figure(run, _main_axis(run))),
    Column("unit", source=lambda run: _main_axis(run).unit),
    Column("repeats"),
    Column("median_of_repeats", source="median"),
    *(_latency(metric, each) for metric in ("ttft_ms", "tpot_ms") for each in ("median", "p99")),
    Column("measurements", source=lambda run: run.spec["measurements"]),
    Column("observed_at"),
    Column("why_unranked", source=lambda run: " ".join(run.why_unranked)),
    Column("caveats", source=lambda run: " ".join(run.spec.get("caveats", ()))),
    Column("comparison_key", source="group.key"),
    Column("source", source="source.name"),
    Column("external_id"),
    *ANY_RUN,
]


def write_serving_runs(text: IO[str]) -> None:
    runs = ServingRun.objects.public().with_context().order_by("id")
    write_csv(text, _COLUMNS, runs.iterator(ROWS_AT_ONCE))
