"""An operation along a size axis, a group's best value over time, and what a chart is of."""

from runs.charts.plots import Axis, Dot, Guide, Plot, Trace, plot
from runs.models import AnyRun, ComparisonGroup, Run, Source
from runs.policy.units import UNITS, format_value, lower_is_better
from runs.queries.records import Step
from runs.queries.sweep import Sweep


def _phrase(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def _work(group: ComparisonGroup) -> str:
    return f"{group.operation or 'A workload'} on {group.hardware or 'unknown hardware'}"


def run_subject(run: AnyRun) -> str:
    """A serving run's title has its load already."""
    return _phrase(run.title, isinstance(run, Run) and run.group.workload)


def _value_axis(group: ComparisonGroup) -> Axis:
    label = UNITS[group.unit].label
    named = f" in {label}" if len(label) > 3 else ""
    better = "lower" if lower_is_better(group.unit) else "higher"
    return Axis(f"{group.metric_label}{named}, {better} is better", group.unit)


def sweep_chart(sweep: Sweep) -> Plot:
    traces = []
    for series in sweep.series:
        name, dots = series.label, []
        for point in series.points:
            label = f"{name[:60]}: {format_value(point.value, sweep.setup.unit)} at {point.size:,}"
            dots.append(Dot(point.size, point.value, point.url, label, point.low, point.high))
        path = () if sweep.also_varying else None
        traces.append(Trace(name, dots, path, series.implementation.get_absolute_url()))
    title = f"{sweep.setup.metric_label} against {sweep.axis}"
    floors = [(c.sizes[sweep.axis], floor) for c in sweep.cases if (floor := c.group.floor_mark)]
    guides = [Guide("the hardware’s floor", floors)] if floors and not sweep.also_varying else []
    fixed = ", ".join(f"{name}={size}" for name, size in sweep.fixed.items())
    varying = sweep.also_varying and f"the points also differ in {', '.join(sweep.also_varying)}"
    drawn = [point.run_digest for series in sweep.series for point in series.points]
    return plot(
        title,
        Axis(sweep.axis, kind="size"),
        _value_axis(sweep.setup),
        traces,
        guides=guides,
        subject=_phrase(_work(sweep.setup), sweep.setup.protocol, fixed, varying),
        sources=Source.objects.of_runs(drawn),
    )


def history_chart(group: ComparisonGroup, steps: list[Step]) -> Plot:
    dots: list[Dot] = []
    path: list[tuple[float, float]] = []
    for run in (step.run for step in steps):
        assert run.value is not None
        at = run.observed_at.timestamp()
        label = f"{run.implementation_name}: {format_value(run.value, run.unit)}"
        if dots:
            # The earlier value stands until this one arrives.
            path.append((at, dots[-1].value))
        path.append((at, run.value))
        dots.append(Dot(at, run.value, run.get_absolute_url(), label, run.low, run.high))
    title, dates = f"The best {group.metric_label} over time", Axis("observed (UTC)", kind="date")
    return plot(
        title,
        dates,
        _value_axis(group),
        [Trace("", dots, path)],
        subject=_phrase(_work(group), group.workload),
        sources=Source.objects.of_runs(step.run.digest for step in steps),
    )
