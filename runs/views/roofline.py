"""Groups' leaders under the limits of their devices."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from runs.charts.plots import SHAPES, Axis, Dot, Plot, Trace, plot
from runs.models import ComparisonGroup, Operation, Source
from runs.policy.floors import Limit


class Roof(NamedTuple):
    device: str
    bandwidth: int
    arithmetic: str
    tflops: float


class Roofline(NamedTuple):
    plot: Plot
    caption: str


Reached = dict[Roof, list[tuple[ComparisonGroup, Limit]]]


def _name(roof: Roof, roofs: list[Roof]) -> str:
    device = roof.device.partition(" ")[2] + " " if len({r.device for r in roofs}) > 1 else ""
    peak = (
        f"{roof.arithmetic} {roof.tflops:,g} TFLOP/s" if roof.tflops else f"{roof.bandwidth:,} GB/s"
    )
    return device + peak


def _dots(reached: Reached, place: Callable[[Limit], tuple[float, float]]) -> dict[Roof, list[Dot]]:
    def dot(group: ComparisonGroup, limit: Limit) -> Dot:
        summary = group.workload.summary[:100] if group.workload else ""
        # An operation's own page has not fetched it, and needs no such label.
        label = f"{getattr(group, 'operation_name', '')} {summary}".strip()
        text = f"{label}: {limit.rate_text}, {limit.share_text} of the limit"
        return Dot(*place(limit), group.get_absolute_url(), text)

    fullest = sorted(reached, key=lambda roof: (-len(reached[roof]), roof))[: len(SHAPES)]
    return {roof: [dot(*each) for each in reached[roof]] for roof in fullest}


def _span(dots: dict[Roof, list[Dot]], *also: float) -> tuple[float, float]:
    places = [*(dot.at for each in dots.values() for dot in each), *also]
    return min(places) / 1.5, max(places) * 2


def _plot(
    title: str, axes: tuple[Axis, Axis], traces: list[Trace], reached: Reached, work: str
) -> Plot:
    devices = ", ".join(sorted({roof.device for roof in reached}))
    groups = ComparisonGroup.objects.filter(
        id__among=[group.id for each in reached.values() for group, _ in each]
    )
    sources = Source.objects.filter(id__in=groups.values("listed_leader__source"))
    return plot(title, *axes, traces, subject=f"{work} on {devices}", sources=sources)


def _by_intensity(reached: Reached, work: str) -> Roofline:
    dots = _dots(reached, lambda limit: (limit.floor.intensity or 0, limit.tflops or 0))
    ridges = {roof: roof.tflops * 1000 / roof.bandwidth for roof in dots}
    low, high = _span(dots, *ridges.values())
    traces = [
        Trace(
            _name(roof, list(dots)),
            each,
            [(low, low * roof.bandwidth / 1000), (ridges[roof], roof.tflops), (high, roof.tflops)],
        )
        for roof, each in dots.items()
    ]
    axes = Axis("FLOP a byte moved", log=True), Axis("achieved TFLOP/s", log=True)
    caption = (
        "Each mark is a group’s leader, and its line is the device’s limit: "
        "bandwidth on the slope, arithmetic on the flat."
    )
    return Roofline(_plot("roofline", axes, traces, reached, work), caption)


def _by_size(reached: Reached, work: str) -> Roofline:
    dots = _dots(reached, lambda limit: (limit.floor.bytes, limit.gb_s or 0))
    span = _span(dots)
    traces = [
        Trace(_name(roof, list(dots)), each, [(end, roof.bandwidth) for end in span])
        for roof, each in dots.items()
    ]
    axes = Axis("Bytes moved", "bytes", log=True), Axis("achieved GB/s", log=True)
    caption = (
        "Each mark is a group’s leader, and the line is the device’s peak bandwidth. "
        "Small sizes are held back by the launch."
    )
    return Roofline(_plot("achieved bandwidth", axes, traces, reached, work), caption)


def rooflines(
    groups: Iterable[ComparisonGroup], operation: Operation | None = None
) -> list[Roofline]:
    """One for work with arithmetic, and one for work that only moves bytes, where there is any.

    The groups need their workload and hardware. Give the `operation` if all are of one.
    """
    computing: Reached = defaultdict(list)
    moving: Reached = defaultdict(list)
    for group in groups:
        limit = group.listed_limit
        if limit and limit.floor.bytes and group.hardware:
            floor = limit.floor
            roof = Roof(group.hardware.name, floor.bandwidth, floor.arithmetic, floor.peak_tflops)
            reached = computing if floor.flops else moving
            reached[roof].append((group, limit))
    charts, work = [], str(operation or "The fastest kernels")
    if computing:
        charts.append(_by_intensity(computing, work))
    if moving:
        charts.append(_by_size(moving, work))
    return charts
