"""Throughput against latency, with the Pareto front."""

import math
from collections import defaultdict
from itertools import pairwise

from runs.charts import plots
from runs.charts.plots import Dot, Guide, Plot, Trace
from runs.models import Source
from runs.policy.serving import Axis
from runs.policy.serving_words import concurrency_limit, plain_model
from runs.serving.queries.boards import Repeats, TradeOff


def _axis(axis: Axis, log: bool | None = None) -> plots.Axis:
    if axis.unit == "ms":
        return plots.Axis(axis.label.capitalize(), "ns", log=log)
    return plots.Axis(f"{axis.label}, {axis.unit_label}", log=log)


def _place(each: Repeats, pair: TradeOff) -> tuple[float, float]:
    latency = each.figures[pair.latency]
    if pair.latency.unit == "ms":
        latency *= 1e6  # Its axis is in nanoseconds.
    return latency, each.figures[pair.throughput]


def _dot(each: Repeats, pair: TradeOff) -> Dot:
    run = each.run
    figures = (axis.text(each.figures[axis]) for axis in (pair.throughput, pair.latency))
    label = f"{run.configuration}, {run.group.workload}: {' at '.join(figures)}"
    if len(each.runs) > 1:
        label += f", the medians of {len(each.runs):,} repeats"
    return Dot(*_place(each, pair), run.get_absolute_url(), label)


def _load(each: Repeats) -> tuple[float, float]:
    workload = each.run.group.workload.spec
    return workload.get("requestRatePerSecond", math.inf), concurrency_limit(workload) or math.inf


def _subject(pair: TradeOff) -> str:
    run = pair.entrants[0].run
    has_one_load = all(each.run.group_id == run.group_id for each in pair.entrants)
    load = run.load_name if has_one_load else "as the load grows"
    return f"{plain_model(run.group.model.name)} on {run.hardware_name}, {load}"


def trade_off_plot(pair: TradeOff) -> Plot:
    """A configuration's runs at several loads are joined, from the lightest load on."""
    by_configuration = defaultdict(list)
    for each in sorted(pair.entrants, key=_load):
        by_configuration[each.run.configuration].append(each)
    front = pair.front
    # There are only so many shapes and colours to tell them apart by.
    if len(by_configuration) > len(plots.SHAPES):
        rest = [each for each in pair.entrants if each not in front]
        sides = (("on the front", front), ("off the front", rest))
        traces = [Trace(name, [_dot(e, pair) for e in side], ()) for name, side in sides if side]
    else:
        traces = [
            Trace(
                configuration.name, [_dot(e, pair) for e in loads], None if len(loads) > 1 else ()
            )
            for configuration, loads in by_configuration.items()
        ]
    # Steps, since nothing was measured between two runs. From zero, so a small gap looks small.
    places = [_place(each, pair) for each in front]
    places.append((max(_place(each, pair)[0] for each in pair.entrants), places[-1][1]))
    steps = [(places[0][0], 0.0)]
    for (latency, throughput), (next_latency, _) in pairwise(places):
        steps += [(latency, throughput), (next_latency, throughput)]
    return plots.plot(
        f"{pair.throughput.label} against {pair.latency.label}",
        _axis(pair.latency),
        _axis(pair.throughput, log=False),
        traces,
        guides=[Guide("Pareto front", steps)],
        subject=_subject(pair),
        sources=Source.objects.filter(
            id__in={run.source_id for each in pair.entrants for run in each.runs}
        ),
    )
