"""What a trace's `evaluation` says: the harness, the environment and the outcome."""

import re
from dataclasses import dataclass
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.results.definitions import COMPARATOR, REFERENCE
from runs.importers.results.facts import fact, missing
from runs.importers.results.figures import Figure, measured
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import names_a_device, stated, token
from runs.manifests.kinds.run import STATUSES
from runs.policy.gpus import identify
from runs.policy.workloads import UNKNOWN

_STATUSES = {status: status for status in STATUSES}
_STATUSES |= {"incorrect": "incorrect_numerical", "reward_hack": "suspected_reward_hack"}
# Forks put more than versions into `libs`. These would identify a machine or its owner.
_PERSONAL = re.compile(r"(^|_)(host|hostname|node|user|username|path|dir|uuid|device)(_|$)")


@dataclass(frozen=True)
class Harness:
    source: str
    title: str
    name: str
    repository: str
    comparator: str
    family: str

    @property
    def protocol(self) -> dict[str, Any]:
        return {
            "harness": {"name": self.name, "repository": f"https://github.com/{self.repository}"},
            "correctness": {"reference": REFERENCE, "comparator": self.comparator},
            "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
            "comparability": {"family": self.family},
        }


FLASHINFER = Harness(
    "flashinfer-bench",
    "FlashInfer-Bench trace harness",
    "flashinfer-bench",
    "flashinfer-ai/flashinfer-bench",
    "flashinfer_bench_eval",
    "flashinfer_bench_trace",
)
SOL = Harness(
    "sol-execbench-harness",
    "SOL-ExecBench trace harness",
    "sol-execbench",
    "NVIDIA/SOL-ExecBench",
    COMPARATOR,
    "sol_execbench_trace",
)


def harness_of(trace: Node, bundle: Bundle) -> Harness:
    if trace["workload"]["tolerance"] or "has_nan" in trace["evaluation"]["correctness"]:
        return SOL
    given = fact(bundle, "harness")
    if not given:
        bundle.warn(
            "Traces with no tolerances were taken for FlashInfer-Bench's. "
            "If SOL-ExecBench wrote them, give --fact harness=sol-execbench."
        )
        return FLASHINFER
    if not given.text().lower().startswith(("sol", "flashinfer")):
        raise given.wrong("must be sol-execbench or flashinfer-bench for a trace")
    return SOL if given.text().lower().startswith("sol") else FLASHINFER


def _device_name(environment: Node, bundle: Bundle) -> str:
    for node in environment["hardware"], environment["device"], environment["libs"]["device_name"]:
        if names_a_device(node.text("")):
            return " ".join(node.text().replace("_", " ").split())
    given = fact(bundle, "gpu")
    if not given:
        raise missing(bundle, environment.where, "gpu")
    return identify(given.text()).product


def environment_spec(environment: Node, bundle: Bundle) -> dict[str, Any]:
    name = _device_name(environment, bundle)
    libraries = {
        token(key): version.text()
        for key, version in environment["libs"].pairs()
        if version and type(version.value) in (str, int, float)
        if not _PERSONAL.search(token(key)) and not version.text().startswith(("/", "~"))
    }
    device, torch = identify(name), libraries.pop("torch", "")
    rocm = device.vendor == UNKNOWN and libraries.keys() & {"hip", "rocm"}
    software = {
        "framework": {"name": "pytorch", "version": torch} if torch else None,
        "cudaToolkit": libraries.pop("cuda", ""),
        "libraries": libraries,
    }
    vendor = "amd" if rocm else device.vendor
    hardware = {"vendor": vendor, "product": name, "architecture": UNKNOWN}
    return {"hardware": hardware, "software": stated(software)}


def _correctness(node: Node) -> dict[str, Any]:
    # With NaN or infinite output the harness writes errors of 0, which they are not.
    if node["has_nan"].flag() or node["has_inf"].flag():
        return {"comparator": COMPARATOR}
    errors = {
        "maximumAbsoluteError": node["max_absolute_error"].amount(),
        "maximumRelativeError": node["max_relative_error"].amount(),
    }
    return {"comparator": COMPARATOR, **stated(errors)}


def outcome(evaluation: Node, native: dict[str, str]) -> dict[str, Any]:
    """The keys of a run's spec that say how it went."""
    status = _STATUSES.get(evaluation["status"].text().lower())
    if not status:
        raise evaluation["status"].wrong("must be a harness's status, such as PASSED")
    spec: dict[str, Any] = {"status": status, "sourceNative": native}
    if evaluation["correctness"]:
        spec["correctness"] = _correctness(evaluation["correctness"])
    if status == "passed":
        performance = evaluation["performance"]
        spec |= measured(Figure(performance["latency_ms"].positive(), "ms", "mean"))
        # A reference of 0 was not timed.
        keys = ("latency_ms", "reference_latency_ms", "speedup_factor")
        amounts = {key: performance[key].amount() for key in keys}
        metrics = {key: amount for key, amount in amounts.items() if amount}
        spec["sourceNative"] = native | {"metrics": metrics}
    return spec
