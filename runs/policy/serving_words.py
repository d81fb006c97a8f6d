"""How a serving run's system, load and names are worded, and what they are called elsewhere."""

import re
from functools import lru_cache

from runs.policy import gpus
from runs.policy.serving import (
    MOST_FAILED,
    TOO_MANY_FAILED,
    Place,
    Spec,
    axis_of,
    failed_share,
    ineligible_reasons,
    number_text,
)

MLPERF = "mlperf-inference"
_HARNESSES = {"vllm_bench": "vLLM’s benchmark", "sglang_bench": "SGLang’s benchmark"}
_SIDES = {"tokens in": "prompt", "out": "output"}
_BRACKETED = re.compile(r"\s*\([^)]*\)\s*$")
_NOTE = re.compile(r"\([^)]*\)|\[[^]]*\]")
_MEMORY = re.compile(r"[- ]\d+ ?GB( HBM\w*)?", re.I)
# Words for a fine-tune or a maker, which the kernel index's model tags may or may not carry.
_VARIANTS = {"meta", "instruct", "chat", "it", "hf"}


def accelerators(topology: Spec) -> int | None:
    return topology["acceleratorsPerNode"] * topology["nodeCount"] or None


def _is_mixed(accelerator: str) -> bool:
    """A mixed fleet's name holds its own numbers, as in `MI300X (x8), MI325X`."""
    return "(x" in accelerator


def system_text(topology: Spec) -> str:
    name, count, nodes = topology["acceleratorModel"], accelerators(topology), topology["nodeCount"]
    if count is None:
        return f"{name} (number not stated)"
    text = f"{count} accelerators, {name}" if _is_mixed(name) else f"{count} × {name}"
    return f"{text} in {nodes} nodes" if nodes > 1 else text


def scenario_text(scenario: str) -> str:
    return scenario.replace("_", " ").capitalize()


def rank_basis(run: Spec, place: Place | None) -> str:
    """Why a run's rank is not what its own figure suggests. Empty for most."""
    if TOO_MANY_FAILED in ineligible_reasons(run):
        percent = failed_share(run) * 100
        return f"{percent:.4g}% of its requests failed, and the limit is {MOST_FAILED:.0%}"
    if place and place.repeats > 1:
        return f"by the median of {place.repeats:,} repeats, {number_text(place.median)}"
    return ""


def limit_texts(workload: Spec) -> list[str]:
    return [
        f"{axis_of(limit).label} {'≤' if limit['operator'] == '<=' else '<'} "
        f"{axis_of(limit).text(limit['value'])}"
        for limit in workload.get("slo", ())
    ]


def quality_text(policy: str) -> str:
    """Empty where nothing was checked."""
    if match := re.fullmatch(r"mlperf_(closed|open)_(\d+(?:_\d+)?)", policy):
        return f"{match[2].replace('_', '.')}% accuracy target"
    return "" if policy == "unchecked" else policy.replace("_", " ")


def round_text(harness: Spec) -> str:
    """Empty for a harness that has no rounds."""
    return f"MLPerf {harness['version']}" if harness["name"] == "mlperf_loadgen" else ""


def harness_text(harness: Spec) -> str:
    name, version = harness["name"], harness["version"]
    return round_text(harness) or _HARNESSES.get(name, name.replace("_", " ")) + (
        "" if version == "unspecified" else f" {version}"
    )


def load_text(workload: Spec) -> str:
    """Empty where the workload states neither a rate nor a number of requests."""
    rate, count = workload.get("requestRatePerSecond"), workload.get("requestCount")
    parts = [
        f"{count:,} requests" if count else "",
        f"{number_text(rate)} a second" if rate else "",
    ]
    return ", ".join(filter(None, parts))


def arrival_text(arrival: str) -> str:
    """`gamma_0_5_at_most_8_at_once` is "gamma 0.5, at most 8 at once"."""
    with_decimals = re.sub(r"(?<=\d)_(?=\d)", ".", arrival)
    return with_decimals.replace("_at_most_", ", at most ").replace("_", " ")


def concurrency_limit(workload: Spec) -> int | None:
    """The format has no field for it, so the importers put it into `arrival`."""
    limit = re.search(r"at most ([0-9]{1,18})", arrival_text(workload.get("arrival", "")))
    return int(limit[1]) if limit else None


def lengths_text(workload: Spec) -> str:
    """Its dataset and mean lengths in tokens, as far as it states them."""
    tokens = workload.get("tokens", {})
    means = {way: tokens.get(side, {}).get("mean") for way, side in _SIDES.items()}
    lengths = ", ".join(f"{mean:,.0f} {way}" for way, mean in means.items() if mean)
    return " · ".join(filter(None, (workload.get("dataset", {}).get("name"), lengths)))


def plain_model(name: str) -> str:
    """Without its publisher or a note in brackets: `meta-llama/Llama-3.1-8B` is `Llama-3.1-8B`."""
    return _BRACKETED.sub("", name).rpartition("/")[2] or name


@lru_cache(maxsize=1024)
def model_key(name: str) -> str:
    """The same for spellings of one model, such as `llama3.1-8b` and `Llama-3.1-8B-Instruct`."""
    words = re.findall(r"[a-z]+|[0-9]+", plain_model(name).lower())
    return "-".join(word for word in words if word not in _VARIANTS)


def device_of(accelerator: str) -> gpus.Device | None:
    """MLPerf adds the memory to a device's name. A mixed or altered fleet is no known device."""
    return gpus.known_device(accelerator) or gpus.known_device(_MEMORY.sub("", accelerator))


@lru_cache(maxsize=1024)
def gpu_of(accelerator: str) -> gpus.Device | None:
    """The device on whose page its results are, however it was set up. A mixed fleet has none.

    Importers hash what `device_of` gives, so only this one may learn new spellings.
    """
    if _is_mixed(accelerator):
        return None
    name = " ".join(_NOTE.sub("", accelerator).split()).removeprefix("Virtualized ")
    known = device_of(accelerator) or device_of(name) or device_of(name.replace("-SXM", ""))
    return known or gpus.identify(name or accelerator)
