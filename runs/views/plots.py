"""Line and scatter charts, for `components/plot.html`. Places are percentages, to fit any width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from runs.views.scales import Scale, Tick, date_ticks, size_ticks, value_ticks

# A shape for each series, so that colour is never the only signal.
SHAPES = (
    "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "M-3-3h6v6h-6z",
    "M0-4.5l4.5 8h-9z",
    "M0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
    "M0 4.5l4.5-8h-9z",
)
_SMALL_DOT = "M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"
_CROWDED = 60
# The height of a line's name, in percent of the chart's.
_NAME_HEIGHT = 6
# A line that ends before this percent of the width is named in the legend.
_NAMED_FROM = 70
Path = Sequence[tuple[float, float]]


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


class Series(NamedTuple):
    """`path` is its line: through the dots by default, and none if it is empty."""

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


class Drawn(NamedTuple):
    name: str
    url: str
    # Its class in the stylesheet.
    style: str
    shape: str
    line: str
    spans: Sequence[tuple[str, str, str]] = ()
    marks: Sequence[tuple[str, str, str, str]] = ()
    name_at: float | None = None


@dataclass(frozen=True)
class Plot:
    title: str
    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    drawn: list[Drawn]
    bands: list[str]
    breaks: list[tuple[str, Break]]

    @property
    def legend(self) -> list[Drawn]:
        return [each for each in self.drawn if each.name]

    @property
    def names_lines(self) -> bool:
        return any(each.name_at is not None for each in self.drawn)

    @property
    def dots(self) -> int:
        return sum(len(each.marks) for each in self.drawn)

    @property
    def intervals(self) -> int:
        return sum(len(each.spans) for each in self.drawn)


def _scale(axis: Axis, values: list[float], upward: bool) -> Scale:
    scale = Scale.over(values, upward=upward)
    log = scale.is_log and axis.kind != "date" and not axis.labels if axis.log is None else axis.log
    scale = Scale(scale.low, scale.high, log and scale.low > 0, upward)
    return scale.rounded() if axis.kind == "value" and not axis.labels else scale


def _ticks(axis: Axis, scale: Scale, values: list[float]) -> list[Tick]:
    if axis.labels:
        return scale.ticks(axis.labels, axis.labels.__getitem__)
    if axis.kind == "value":
        return value_ticks(scale, axis.unit, 8 if scale.upward else 6)
    return date_ticks(scale) if axis.kind == "date" else size_ticks(scale, values)


def _points(x: Scale, y: Scale, path: Path) -> str:
    return " ".join(f"{x.percent(at):.1f},{y.percent(value):.1f}" for at, value in path)


def _drawn(x: Scale, y: Scale, series: Series, number: int) -> Drawn:
    dots, number = series.dots, number % len(SHAPES)
    path = [dot[:2] for dot in dots] if series.path is None else series.path
    spans = [
        (x.place(dot.at), y.place(dot.low), y.place(dot.high))
        for dot in dots
        if dot.low is not None and dot.high is not None
    ]
    marks = [(x.place(dot.at), y.place(dot.value), dot.url, dot.label) for dot in dots]
    shape = _SMALL_DOT if len(dots) > _CROWDED and path else SHAPES[number]
    reaches_margin = path and series.name and x.percent(path[-1][0]) > _NAMED_FROM
    end = y.percent(path[-1][1]) if reaches_margin else None
    style = f"s{number + 1}"
    return Drawn(series.name, series.url, style, shape, _points(x, y, path), spans, marks, end)


def _with_names_apart(drawn: list[Drawn]) -> list[Drawn]:
    ends = sorted((each.name_at, n) for n, each in enumerate(drawn) if each.name_at is not None)
    top = -100.0
    for placed, (end, n) in enumerate(ends, 1):
        top = min(max(end, top + _NAME_HEIGHT), 100 - _NAME_HEIGHT * (len(ends) - placed))
        drawn[n] = drawn[n]._replace(name_at=round(top, 1))
    return drawn


def plot(
    title: str,
    x: Axis,
    y: Axis,
    series: Sequence[Series],
    *,
    guides: Sequence[Guide] = (),
    bands: Sequence[Sequence[tuple[float, float, float]]] = (),
    breaks: Sequence[Break] = (),
) -> Plot:
    """It needs a dot or a path. A band is shaded, and has a low and a high at each place."""
    outlines = [[(b[0], b[1]) for b in each] + [(b[0], b[2]) for b in each[::-1]] for each in bands]
    dots = [dot for each in series for dot in each.dots]
    points = [dot[:2] for dot in dots]
    points += [(dot.at, end) for dot in dots for end in (dot.low, dot.high) if end and end > 0]
    for path in (*(s.path or () for s in series), *(guide.path for guide in guides), *outlines):
        points += path
    xs, ys = [at for at, _ in points], [value for _, value in points]
    across, up = _scale(x, xs, upward=False), _scale(y, ys, upward=True)
    drawn = [_drawn(across, up, each, number) for number, each in enumerate(series)]
    drawn += [
        _drawn(across, up, Series(name, (), path), 0)._replace(style="guide", shape="")
        for name, path in guides
    ]
    return Plot(
        title,
        x.title + " (log scale)" * across.is_log,
        y.title + " (log scale)" * up.is_log,
        _ticks(x, across, xs),
        _ticks(y, up, ys),
        _with_names_apart(drawn),
        [_points(across, up, outline) for outline in outlines],
        [(across.place(each.at), each) for each in breaks],
    )
