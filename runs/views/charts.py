"""The two line charts: an operation along a size axis, and a group's best value over time."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from runs.models import ComparisonGroup
from runs.policy.units import UNITS, format_value, lower_is_better
from runs.queries.records import Step
from runs.queries.sweep import Sweep
from runs.views.scales import Scale, Tick, date_ticks, size_ticks, value_ticks

# A shape for each series, so that colour is never the only signal.
SHAPES = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-4-4h8v8h-8z",
    "M0-5l5 9h-10z",
    "M0-5l5 5-5 5-5-5z",
    "M0 5l5-9h-10z",
)


class Dot(NamedTuple):
    at: float
    value: float
    low: float | None
    high: float | None
    run_hex: str
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    drawn: list[SafeString]
    dots: int
    intervals: int


def _line(x: Scale, y: Scale, start: tuple[float, float], end: tuple[float, float]) -> str:
    return (
        f'<line x1="{x.place(start[0])}" y1="{y.place(start[1])}"'
        f' x2="{x.place(end[0])}" y2="{y.place(end[1])}"/>'
    )


def _drawn(
    x: Scale, y: Scale, dots: list[Dot], path: list[tuple[float, float]], shape: str
) -> SafeString:
    """Built here because a template loop over the points would dominate the page's time."""
    spans = [
        _line(x, y, (dot.at, dot.low), (dot.at, dot.high))
        for dot in dots
        if dot.low is not None and dot.high is not None
    ]
    # The table beside the chart has the same links, so the keyboard skips these.
    marks = [
        f'<a href="/runs/{dot.run_hex}" tabindex="-1"><title>{escape(dot.label)}</title>'
        f'<svg x="{x.place(dot.at)}" y="{y.place(dot.value)}"><path d="{shape}"/></svg></a>'
        for dot in dots
    ]
    joins = "".join(_line(x, y, *pair) for pair in pairwise(path))
    return mark_safe(
        f'<g class="join">{joins}</g><g class="span">{"".join(spans)}</g>{"".join(marks)}'
    )


def _chart(
    group: ComparisonGroup,
    title: str,
    x: Scale,
    x_title: str,
    x_ticks: list[Tick],
    series: list[tuple[list[Dot], list[tuple[float, float]]]],
) -> Chart:
    dots = [dot for each, _ in series for dot in each]
    ends = (v for dot in dots for v in (dot.value, dot.low, dot.high) if v and v > 0)
    y, unit = Scale.over(ends, upward=True), UNITS[group.unit]
    named = f" in {unit.label}" if len(unit.label) > 3 else ""
    better = "lower" if lower_is_better(group.unit) else "higher"
    return Chart(
        title,
        x_title + " (log scale)" * x.is_log,
        f"{group.metric_label}{named}, {better} is better{' (log scale)' * y.is_log}",
        x_ticks,
        value_ticks(y, group.unit),
        [_drawn(x, y, *each, shape) for each, shape in zip(series, SHAPES, strict=False)],
        len(dots),
        sum(dot.low is not None for dot in dots),
    )


def sweep_chart(sweep: Sweep) -> Chart:
    sizes = [point.size for series in sweep.series for point in series.points]
    x, drawn = Scale.over(sizes), []
    for series in sweep.series:
        name, dots = series.implementation.name[:60], []
        for size, value, low, high, run_hex, _ in series.points:
            label = f"{name}: {format_value(value, sweep.setup.unit)} at {size:,}"
            dots.append(Dot(size, value, low, high, run_hex, label))
        drawn.append((dots, [] if sweep.also_varying else [(d.at, d.value) for d in dots]))
    title = f"{sweep.setup.metric_label} against {sweep.axis}"
    return _chart(sweep.setup, title, x, sweep.axis, size_ticks(x, sizes), drawn)


def history_chart(group: ComparisonGroup, steps: list[Step]) -> Chart:
    dots: list[Dot] = []
    path: list[tuple[float, float]] = []
    for run in (step.run for step in steps):
        assert run.value is not None
        at = run.observed_at.timestamp()
        label = f"{run.implementation_name}: {format_value(run.value, run.unit)}"
        # The earlier value stands until this one arrives.
        path += [(at, dots[-1].value), (at, run.value)] if dots else [(at, run.value)]
        dots.append(Dot(at, run.value, run.low, run.high, run.hex, label))
    x = Scale(dots[0].at, dots[-1].at)
    title = f"The best {group.metric_label} over time"
    return _chart(group, title, x, "date observed (UTC)", date_ticks(x), [(dots, path)])
