"""What the reports of vLLM and SGLang have in common.

Only named keys are read, so no generated text, error or server setting gets out.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.nodes import Node, as_float, documents
from runs.importers.results.served import Served, add_served
from runs.policy.serving import WHOLE_RUN, Axis

_THROUGHPUTS = {
    "output_token_throughput_tps": ("tokens_s", "output_throughput"),
    "token_throughput_tps": ("tokens_s", "total_token_throughput", "total_throughput"),
    "request_throughput_rps": ("requests_s", "request_throughput"),
}
_LATENCIES = {"ttft": "ttft_ms", "tpot": "tpot_ms", "itl": "itl_ms"}
_LATENCIES |= dict.fromkeys(("e2el", "e2e_latency"), "e2e_latency_ms")
_LATENCY_KEY = re.compile(rf"(mean|median|std|p\d+(?:\.\d+)?)_({'|'.join(_LATENCIES)})_ms")


def first_of(row: Node, *keys: str) -> Node:
    return next((row[key] for key in keys if row[key]), row[keys[0]])


def figures_in(row: Node) -> Iterator[tuple[Axis, float]]:
    for metric, (unit, *keys) in _THROUGHPUTS.items():
        node = first_of(row, *keys)
        if node:
            yield Axis(metric, WHOLE_RUN, unit), node.non_negative()
    latencies = {}
    for key, node in row.pairs():
        match = _LATENCY_KEY.fullmatch(key)
        if node and match:
            statistic, metric = match[1].replace(".", "_"), _LATENCIES[match[2]]
            latencies[Axis(metric, statistic, "ms")] = node.non_negative()
    # The tools write 0 where they had no samples, such as for the gaps of a one-token answer.
    sampled = {axis.metric for axis, value in latencies.items() if value}
    for metric in dict.fromkeys(_LATENCIES.values()):
        if metric in sampled:
            yield from sorted(each for each in latencies.items() if each[0].metric == metric)


def requests_listed(row: Node, completed: int) -> int | None:
    """How many were sent, if the report has its details: `errors` has an entry for each."""
    sent = len(row["errors"].items())
    # A shorter list was cut down, and counts nothing.
    return sent if sent >= max(completed, 1) else None


def request_rate(node: Node) -> float | None:
    """None where requests were sent as fast as they could be."""
    if as_float(node.value) == math.inf:
        return None
    rate = node.number()
    if rate <= 0:
        raise node.wrong("must be above zero")
    return rate


def observed_lengths(total: Node, completed: int) -> dict[str, Any]:
    if not completed or not total.count():
        return {}
    return {"distribution": "observed", "mean": round(total.integer() / completed)}


def read_served(
    source: str, served: Callable[[Node, Bundle], Served], files: list[InputFile], bundle: Bundle
) -> None:
    for document in documents(files, bundle):
        for row in document.one_or_many():
            with bundle.collecting():
                add_served(served(row, bundle), source, bundle)
