"""Which serving runs may be compared, and how they are ranked."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple, TypeVar

from runs.manifests.canonical import digest_of
from runs.policy.ranking import Contender, rank

Spec = Mapping[str, Any]
K = TypeVar("K")

THROUGHPUTS = {
    "output_token_throughput_tps": "output throughput",
    "token_throughput_tps": "input and output throughput",
    "request_throughput_rps": "request throughput",
    "goodput": "goodput",
}
LATENCIES = {
    "ttft_ms": "time to first token",
    "tpot_ms": "time per output token",
    "itl_ms": "time between chunks",
    "e2e_latency_ms": "request latency",
}
ERROR_RATE = "error_rate"
METRICS = THROUGHPUTS | LATENCIES | {ERROR_RATE: "error rate"}
# The share of a ranked run's requests that may have failed.
MOST_FAILED = 0.01
NOT_VALID = "not_valid"
TOO_MANY_FAILED = "failed_requests"
# What an error rate reads, by its unit, when every request failed.
_ALL_FAILED = {"ratio": 1, "fraction": 1, "percent": 100, "pct": 100}
_UNIT_LABELS = {"tokens_s": "tokens/s", "requests_s": "requests/s", "ratio": ""}
# A figure for the whole run, which needs no word such as "mean" before it.
WHOLE_RUN = "reported"
# It says how much requests differ, and neither end of it is better.
_SPREAD = "std"


class Axis(NamedTuple):
    metric: str
    statistic: str
    unit: str

    @property
    def name(self) -> str:
        """As in an address: `ttft_ms.p99`."""
        return f"{self.metric}.{self.statistic}"

    @property
    def label(self) -> str:
        words = METRICS.get(self.metric, self.metric.replace("_", " "))
        statistic = re.sub(r"(?<=\d)_(?=\d)", ".", self.statistic).replace("_", " ")
        statistic = "standard deviation of" if statistic == _SPREAD else statistic
        return words if statistic == WHOLE_RUN else f"{statistic} {words}"

    @property
    def unit_label(self) -> str:
        return _UNIT_LABELS.get(self.unit, self.unit)

    @property
    def can_rank(self) -> bool:
        return self.metric in METRICS and self.statistic != _SPREAD

    @property
    def lower_is_better(self) -> bool:
        return self.metric not in THROUGHPUTS

    def text(self, value: float) -> str:
        return f"{number_text(value)} {self.unit_label}".strip()


Figures = Mapping[Axis, float]


def number_text(value: float, *, aligned: bool = False) -> str:
    """MLPerf's results have up to three decimals, and must be shown as they were published."""
    if value and not 1 <= abs(value) < 1e15:
        return f"{value:.3g}"
    text = f"{value:,.{3 if round(value, 2) != round(value, 3) == value else 2}f}"
    return text if aligned else text.rstrip("0").rstrip(".")


def figures_of(run: Spec) -> dict[Axis, float]:
    """In the order in which the run states them."""
    return {Axis(m["metric"], m["statistic"], m["unit"]): m["value"] for m in run["measurements"]}


def key_parts(run: Spec, model: Spec, workload: Spec) -> dict[str, Any]:
    """What the comparison key hashes. Stack and configuration are not in it: they compete."""
    topology = run["topology"]
    protocol = (
        run["harness"]["name"],
        run["harness"]["version"],
        run.get("placement", "unspecified"),
        "streaming" if workload["streaming"] else "non_streaming",
        workload["loadGeneration"],
    )
    system = (
        topology.get("acceleratorVendor", "unknown"),
        topology["acceleratorModel"],
        f"{topology['acceleratorsPerNode']}x{topology['nodeCount']}",
        topology.get("interconnect", "unspecified"),
    )
    metrics = {f"{axis.metric}·{axis.statistic}" for axis in figures_of(run)}
    return {
        "modelDigest": run["modelDigest"],
        "workloadDigest": run["workloadDigest"],
        "qualityPolicy": run["qualityPolicy"],
        "tokenizer": model.get("tokenizer", {}).get("name"),
        "protocolKey": "/".join(protocol),
        "topologyKey": "/".join(system),
        "metricSetKey": ",".join(sorted(metrics)),
    }


def comparison_key(run: Spec, model: Spec, workload: Spec) -> str:
    return digest_of(key_parts(run, model, workload))


def scenario_of(run: Spec, workload: Spec) -> str:
    """The source's own word, else how the load was generated."""
    return run.get("sourceNative", {}).get("scenario") or workload["loadGeneration"]


def failed_share(run: Spec) -> float:
    """The share of its requests that failed; 0 if it does not say."""
    shares = [
        value / _ALL_FAILED[axis.unit]
        for axis, value in figures_of(run).items()
        if axis.metric == ERROR_RATE and axis.can_rank and axis.unit in _ALL_FAILED
    ]
    # SGLang's is among its source's own figures.
    own = run.get("sourceNative", {}).get("metrics", {}).get(ERROR_RATE)
    if isinstance(own, int | float):
        shares.append(own)
    return max(shares, default=0)


def ineligible_reasons(run: Spec) -> list[str]:
    """Why its own result gives it no rank, whatever curators decide."""
    if run["status"] != "valid":
        return [NOT_VALID]
    return [TOO_MANY_FAILED] if failed_share(run) > MOST_FAILED else []


def repeats_among(runs: Mapping[K, Spec]) -> list[list[K]]:
    """The runs that measured one configuration in one group belong together."""
    by_configuration = defaultdict(list)
    for key, run in runs.items():
        by_configuration[run["configurationDigest"]].append(key)
    return list(by_configuration.values())


def medians(repeats: Iterable[Figures]) -> dict[Axis, float]:
    """Each figure's own median, over the repeats that state it."""
    values = defaultdict(list)
    for figures in repeats:
        for axis, value in figures.items():
            values[axis].append(value)
    return {axis: median(each) for axis, each in values.items()}


def first_axis(runs: Iterable[Figures]) -> Axis | None:
    """A group's main metric, which ranks it by default: what most of its runs state first."""
    firsts = Counter(next(iter(figures)) for figures in runs)
    return min(firsts, key=lambda axis: (-firsts[axis], axis), default=None)


def ranks(entrants: Sequence[Figures], axis: Axis | None) -> dict[int, int]:
    """Dense, by index. One that lacks the figure, or gives it in another unit, has none."""
    if axis is None or not axis.can_rank:
        return {}
    contenders = [Contender(n, each[axis]) for n, each in enumerate(entrants) if axis in each]
    return {run.id: place for place, run in rank(contenders, axis.lower_is_better)}


class Place(NamedTuple):
    """What the repeats of one configuration share in their group."""

    rank: int
    median: float
    repeats: int


def places(eligible: Mapping[K, Spec]) -> tuple[dict[K, Place], int]:
    """Each ranked run's place by the main metric, and how many places the group has."""
    figures = {key: figures_of(run) for key, run in eligible.items()}
    axis = first_axis(figures.values())
    if axis is None:
        return {}, 0
    repeats = repeats_among({key: run for key, run in eligible.items() if axis in figures[key]})
    typical = [medians(figures[key] for key in keys) for keys in repeats]
    ranked = ranks(typical, axis)
    found: dict[K, Place] = {}
    for index, position in ranked.items():
        place = Place(position, typical[index][axis], len(repeats[index]))
        found |= dict.fromkeys(repeats[index], place)
    return found, len(ranked)


def pareto_front(costs: Mapping[K, tuple[float, float]]) -> list[K]:
    """Those that no other matches on both costs and beats on one, by the first cost."""
    front, best = [], (math.inf, math.inf)
    for key in sorted(costs, key=costs.__getitem__):
        if costs[key][1] < best[1] or costs[key] == best:
            front.append(key)
            best = costs[key]
    return front


class Latency(NamedTuple):
    """What is known of one of a run's latencies: a measurement, or its workload's limit."""

    axis: Axis
    value: float
    is_limit: bool = False

    @property
    def basis(self) -> str:
        return f"{self.axis.statistic} {'limit' if self.is_limit else 'measured'}"


def _percentile(statistic: str) -> float | None:
    """None for a statistic that is no percentile, such as the mean."""
    number = re.fullmatch(r"p([0-9]{1,2}(?:_[0-9]+)?)", statistic)
    if number:
        return float(number[1].replace("_", "."))
    return {"median": 50, "max": 100}.get(statistic)


def _bounds(upper: Axis, lower: Axis) -> bool:
    """Whether `lower` can be no more than `upper`, as a median is no more than the p99."""
    if (upper.metric, upper.unit) != (lower.metric, lower.unit):
        return False
    high, low = _percentile(upper.statistic), _percentile(lower.statistic)
    return upper == lower or (high is not None and low is not None and high >= low)


def known_latency(axis: Axis, figures: Figures, limits: Sequence[Spec]) -> Latency | None:
    """Its measurement, else the lowest figure that it cannot exceed."""
    if axis in figures:
        return Latency(axis, figures[axis])
    known = [Latency(other, value) for other, value in figures.items()]
    for limit in limits:
        limited, most = axis_of(limit), limit["value"]
        is_broken = any(_bounds(limited, other) and figures[other] > most for other in figures)
        if not is_broken:
            known.append(Latency(limited, most, is_limit=True))
    bounding = [each for each in known if _bounds(each.axis, axis)]
    return min(bounding, key=lambda each: each.value, default=None)


class Ceiling(NamedTuple):
    """A latency that a reader will not accept more than."""

    axis: Axis
    most: float

    def __str__(self) -> str:
        return f"{self.axis.label} at most {self.axis.text(self.most)}"

    def is_met(self, figures: Figures, limits: Sequence[Spec]) -> bool:
        known = known_latency(self.axis, figures, limits)
        return known is not None and known.value <= self.most


def axis_of(limit: Spec) -> Axis:
    return Axis(limit["metric"], limit["statistic"], limit["unit"])
