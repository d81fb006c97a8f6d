"""Throughput against latency, with the Pareto front."""

import math
from collections import defaultdict
from itertools import pairwise

from runs.models import ServingRun
from runs.policy.serving import Axis
from runs.policy.serving_words import concurrency_limit
from runs.queries.serving.boards import TradeOff
from runs.views import plots
from runs.views.plots import Dot, Guide, Plot, Series


def _axis(axis: Axis, log: bool | None = None) -> plots.Axis:
    if axis.unit == "ms":
        return plots.Axis(axis.label.capitalize(), "ns", log=log)
    return plots.Axis(f"{axis.label}, {axis.unit_label}", log=log)


def _place(run: ServingRun, pair: TradeOff) -> tuple[float, float]:
    latency = run.figures[pair.latency]
    return latency * (1e6 if pair.latency.unit == "ms" else 1), run.figures[pair.throughput]


def _dot(run: ServingRun, pair: TradeOff) -> Dot:
    figures = (axis.text(run.figures[axis]) for axis in (pair.throughput, pair.latency))
    label = f"{run.configuration}, {run.group.workload}: {' at '.join(figures)}"
    return Dot(*_place(run, pair), run.get_absolute_url(), label)


def _load(run: ServingRun) -> tuple[float, float]:
    workload = run.group.workload.spec
    return workload.get("requestRatePerSecond", math.inf), concurrency_limit(workload) or math.inf


def trade_off_plot(pair: TradeOff) -> Plot:
    """A configuration's runs at several loads are joined, from the lightest load on."""
    by_configuration = defaultdict(list)
    for run in sorted(pair.runs, key=_load):
        by_configuration[run.configuration].append(run)
    front = pair.front
    # There are only so many shapes and colours to tell them apart by.
    if len(by_configuration) > len(plots.SHAPES):
        rest = [run for run in pair.runs if run not in front]
        sides = (("on the front", front), ("off the front", rest))
        series = [Series(name, [_dot(r, pair) for r in runs], ()) for name, runs in sides if runs]
    else:
        series = [
            Series(
                configuration.name,
                [_dot(run, pair) for run in runs],
                None if len({run.group_id for run in runs}) == len(runs) > 1 else (),
            )
            for configuration, runs in by_configuration.items()
        ]
    # Steps, since nothing was measured between two runs. From zero, so a small gap looks small.
    places = [_place(run, pair) for run in front]
    places.append((max(_place(run, pair)[0] for run in pair.runs), places[-1][1]))
    steps = [(places[0][0], 0.0)]
    steps += [p for a, b in pairwise(places) for p in (a, (b[0], a[1]))]
    return plots.plot(
        f"{pair.throughput.label} against {pair.latency.label}",
        _axis(pair.latency),
        _axis(pair.throughput, log=False),
        series,
        guides=[Guide("Pareto front", steps)],
    )
