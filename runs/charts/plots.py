"""Line and scatter charts, for `components/plot.html`. Places are percentages, to fit any width."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Literal, NamedTuple

from runs.charts.chart import Chart, Credited
from runs.charts.scales import Scale, Tick, date_ticks, size_ticks, value_ticks

# A shape for each trace, so that colour is never the only signal.
SHAPES = (
    "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "M-3-3h6v6h-6z",
    "M0-4.5l4.5 8h-9z",
    "M0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
    "M0 4.5l4.5-8h-9z",
)
_SMALL_DOT = "M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"
_CROWDED = 60
_HEIGHT = 290
# The height of a line's name, in percent of the chart's.
_NAME_HEIGHT = 6
# A line that ends before this percent of the width is named in the legend.
_NAMED_FROM = 70
Path = Sequence[tuple[float, float]]
# A shaded area: a place, a low and a high, from left to right.
Band = Sequence[tuple[float, float, float]]


class Axis(NamedTuple):
    """Logarithmic if its values span a wide range, unless `log` decides."""

    title: str
    # A key of UNITS, or a label such as `×`.
    unit: str = ""
    # A size is a whole number, and a date is seconds since 1970.
    kind: Literal["value", "size", "date"] = "value"
    log: bool | None = None
    # Ticks of the caller's own, such as commits.
    labels: Mapping[float, str] | None = None


class Dot(NamedTuple):
    at: float
    value: float
    url: str = ""
    label: str = ""
    low: float | None = None
    high: float | None = None


class Trace(NamedTuple):
    """Dots of one colour. Their line follows `path`: the dots by default, and none if empty."""

    name: str
    dots: Sequence[Dot]
    path: Path | None = None
    url: str = ""


class Guide(NamedTuple):
    """A line that is no measurement, such as a limit or a Pareto front."""

    name: str
    path: Path


class Break(NamedTuple):
    """An upright line, such as a step or a change of environment."""

    at: float
    label: str
    tone: str = ""


class DrawnTrace(NamedTuple):
    """A trace or a guide, with its places worked out."""

    name: str
    url: str
    # Its class in the stylesheet.
    style: str
    shape: str
    line: str
    spans: Sequence[tuple[str, str, str]]
    marks: Sequence[tuple[str, str, str, str]]
    name_at: float | None


@dataclass(frozen=True)
class Plot(Chart):
    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    drawn: list[DrawnTrace]
    bands: list[str]
    breaks: list[tuple[str, Break]]

    @property
    def legend(self) -> list[DrawnTrace]:
        return [each for each in self.drawn if each.name]

    @property
    def names_lines(self) -> bool:
        return any(each.name_at is not None for each in self.drawn)

    @property
    def dots(self) -> int:
        return sum(len(each.marks) for each in self.drawn)

    @property
    def spread_note(self) -> str:
        intervals = sum(len(each.spans) for each in self.drawn)
        if not intervals:
            return "The spread of these results is unknown."
        note = "Upright bars are 95% intervals; a narrow one is hidden by its point."
        if intervals < self.dots:
            note += f" They are known for {intervals} of the {self.dots} points."
        return note


def _scale(axis: Axis, values: list[float], upward: bool) -> Scale:
    scale = Scale.over(values, upward=upward)
    if axis.log is not None:
        scale = replace(scale, is_log=axis.log and scale.low > 0)
    elif axis.kind == "date" or axis.labels:
        scale = replace(scale, is_log=False)
    return scale.rounded() if axis.kind == "value" and not axis.labels else scale


def _title(axis: Axis, scale: Scale) -> str:
    return f"{axis.title} (log scale)" if scale.is_log else axis.title


def _ticks(axis: Axis, scale: Scale, values: list[float]) -> list[Tick]:
    if axis.labels:
        return scale.ticks(axis.labels, axis.labels.__getitem__)
    if axis.kind == "value":
        return value_ticks(scale, axis.unit, 8 if scale.upward else 6)
    return date_ticks(scale) if axis.kind == "date" else size_ticks(scale, values)


def _points(x: Scale, y: Scale, path: Path) -> str:
    return " ".join(f"{x.percent(at):.1f},{y.percent(value):.1f}" for at, value in path)


def _drawn(x: Scale, y: Scale, trace: Trace, style: str, shape: str) -> DrawnTrace:
    dots = trace.dots
    path = [(dot.at, dot.value) for dot in dots] if trace.path is None else trace.path
    spans = [
        (x.place(dot.at), y.place(dot.low), y.place(dot.high))
        for dot in dots
        if dot.low is not None and dot.high is not None
    ]
    marks = [(x.place(dot.at), y.place(dot.value), dot.url, dot.label) for dot in dots]
    if len(dots) > _CROWDED and path:
        shape = _SMALL_DOT
    name_at = None
    if path and trace.name:
        last_at, last_value = path[-1]
        if x.percent(last_at) > _NAMED_FROM:
            name_at = y.percent(last_value)
    line = _points(x, y, path)
    return DrawnTrace(trace.name, trace.url, style, shape, line, spans, marks, name_at)


def _with_names_apart(drawn: list[DrawnTrace]) -> list[DrawnTrace]:
    """Moves each name down from the one above it, but leaves room for those below."""
    ends = sorted((each.name_at, n) for n, each in enumerate(drawn) if each.name_at is not None)
    top = -100.0
    for placed, (end, n) in enumerate(ends, 1):
        lowest = 100 - _NAME_HEIGHT * (len(ends) - placed)
        top = min(max(end, top + _NAME_HEIGHT), lowest)
        drawn[n] = drawn[n]._replace(name_at=round(top, 1))
    return drawn


def _outline(band: Band) -> Path:
    """Along its lows, and back along its highs."""
    lows = [(at, low) for at, low, _ in band]
    highs = [(at, high) for at, _, high in band]
    return [*lows, *reversed(highs)]


def plot(
    title: str,
    x: Axis,
    y: Axis,
    traces: Sequence[Trace],
    *,
    guides: Sequence[Guide] = (),
    bands: Sequence[Band] = (),
    breaks: Sequence[Break] = (),
    subject: str = "",
    sources: Iterable[Credited] = (),
) -> Plot:
    """It needs a dot or a path."""
    outlines = [_outline(band) for band in bands]
    dots = [dot for trace in traces for dot in trace.dots]
    points = [(dot.at, dot.value) for dot in dots]
    points += [(dot.at, end) for dot in dots for end in (dot.low, dot.high) if end and end > 0]
    for path in (*(t.path or () for t in traces), *(guide.path for guide in guides), *outlines):
        points += path
    xs, ys = [at for at, _ in points], [value for _, value in points]
    across, up = _scale(x, xs, upward=False), _scale(y, ys, upward=True)
    looks = cycle(enumerate(SHAPES, 1))
    drawn = [
        _drawn(across, up, trace, f"s{number}", shape)
        for trace, (number, shape) in zip(traces, looks, strict=False)
    ]
    drawn += [_drawn(across, up, Trace(name, (), path), "guide", "") for name, path in guides]
    return Plot(
        _title(x, across),
        _title(y, up),
        _ticks(x, across, xs),
        _ticks(y, up, ys),
        _with_names_apart(drawn),
        [_points(across, up, outline) for outline in outlines],
        [(across.place(each.at), each) for each in breaks],
        title=title,
        height=_HEIGHT,
        subject=subject,
        sources=sources,
    )
