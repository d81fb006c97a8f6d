"""Timed calls on one scale: a band for each implementation, and in it a row for each process."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from runs.charts.chart import Chart, Credited
from runs.charts.scales import Scale, Tick, value_ticks
from runs.policy.measuring import Samples, time_of

# In pixels.
_ROW, _MARK, _NAME, _GAP, _TICK_LABELS = 8, 6, 22, 6, 18


class Band(NamedTuple):
    name: str
    value: float
    value_place: str
    top: int
    bottom: int
    # An SVG path with a stroke for each call: across in percent, and down in pixels.
    marks: str


@dataclass(frozen=True)
class SampleChart(Chart):
    bands: list[Band]
    ticks: list[Tick]
    is_log: bool


def sample_chart(
    samples: Mapping[str, Samples], subject: str = "", sources: Iterable[Credited] = ()
) -> SampleChart:
    """By the name of each band. None of them may be empty."""
    calls = (call for each in samples.values() for process in each for call in process)
    scale = Scale.over(calls).rounded()
    bands, top = [], _NAME
    for name, processes in samples.items():
        marks = (
            f"M{scale.percent(call):.1f} {top + row * _ROW}v{_MARK}"
            for row, process in enumerate(processes)
            for call in process
        )
        value, bottom = time_of(processes).value, top + len(processes) * _ROW
        path = "".join(dict.fromkeys(marks))
        bands.append(Band(name, value, scale.place(value), top, bottom, path))
        top = bottom + _GAP + _NAME
    height = bands[-1].bottom + _GAP + _TICK_LABELS
    return SampleChart(
        bands,
        value_ticks(scale, "ns", most=5),
        scale.is_log,
        title="The time of every call",
        height=height,
        subject=subject,
        sources=sources,
    )
