"""Makes the five serving manifests from what a load generator reported, and from facts."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.entries import RunDetails
from runs.importers.results.dates import instant
from runs.importers.results.facts import fact, missing
from runs.importers.results.nodes import Node
from runs.importers.results.set_up import given_set_up
from runs.importers.results.spelling import listed, stated, token
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest, envelope
from runs.manifests.problems import InvalidInput, Where
from runs.policy import gpus
from runs.policy.environments import set_up_words, shortened_apart
from runs.policy.names import slugify, without_addresses
from runs.policy.serving import Axis
from runs.policy.serving_words import device_of, lengths_text, load_text

FACTS = (
    *("gpu", "gpu_count", "nodes", "observed_at", "model", "implementation", "version"),
    *("dtype", "quantization", "tensor_parallel", "dataset", "input_len", "output_len"),
)
_STACKS = {"vllm": "vLLM", "sgl": "SGLang", "sglang": "SGLang", "trt": "TensorRT-LLM"}
_LOCAL_PATH = re.compile(r"[/\\~.]|[A-Za-z]:[/\\]|\w+://|(?:[^/]*/){2}")
_COUNTED = re.compile(r"([0-9]{1,5})\s*[xX×]\s*(\S.*)|(.*\S)(?:\s+x|\s*×)\s*([0-9]{1,5})")
Json = dict[str, Any]


class Load(NamedTuple):
    # Requests a second. None if they were not paced, or not at one rate.
    rate: float | None
    concurrency: int | None
    # How they were paced, if not as a Poisson process.
    pattern: str = ""


@dataclass(frozen=True)
class Served:
    """One benchmark of a server. What the file does not state is empty."""

    where: Where
    model: str
    tokenizer: str
    stack: str
    # By the names of the facts that stand in for them.
    settings: dict[str, Node]
    labels: dict[str, str]
    load: Load
    prompt: Json
    output: Json
    completed: int
    figures: dict[Axis, float]
    date: Node
    dataset: str = ""
    sent: int | None = None
    # Settings that a sweep varied. Unlike a label, a value says nothing without its name.
    overrides: dict[str, str] = field(default_factory=dict)
    # Shown, but not measurements: they cannot rank, and would split the run's group.
    own_figures: dict[str, float] = field(default_factory=dict)


def _folder_name(path: str) -> str:
    """Of a model on disk, only its own name is fit to publish."""
    cached = re.search(r"models--([\w.-]+?)--([\w.-]+)", path)
    if cached:
        return f"{cached[1]}/{cached[2]}"
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] if _LOCAL_PATH.match(path) else path


def _model(served: Served, bundle: Bundle) -> tuple[Json, str]:
    # A folder is where the model lay, and may say nothing of what it is.
    name = served.model
    if not name or _LOCAL_PATH.match(name):
        name = fact(bundle, "model").text("") or _folder_name(name)
    if not name:
        raise missing(bundle, served.where, "model")
    tokenizer = _folder_name(served.tokenizer) if served.tokenizer != served.model else ""
    return stated({"model": name, "tokenizer": stated({"name": tokenizer})}), name


def _setting(served: Served, bundle: Bundle, name: str) -> Node:
    found = served.settings.get(name)
    return found if found and found.value != "auto" else fact(bundle, name)


def _stack(served: Served, bundle: Bundle) -> tuple[Json, str]:
    name = served.stack or (fact(bundle, "implementation") or fact(bundle, "project")).text("")
    if not name:
        bundle.warn(
            f"{served.where.file} does not say which server answered. Name it with "
            "--fact implementation=NAME."
        )
    name = _STACKS.get(name.lower(), name) or "Server not stated"
    version = _setting(served, bundle, "version").text("")
    spec = {"project": {"name": name}, "revision": stated({"version": version})}
    return spec, f"{name} {version}".strip()


def _configuration(
    served: Served, bundle: Bundle, stack: ValidManifest, vendor: str
) -> tuple[Json, str]:
    def text(name: str) -> str:
        return _setting(served, bundle, name).text("")

    ways = ("tensor", "pipeline", "data", "expert")
    parallelism = stated({w: _setting(served, bundle, f"{w}_parallel").count() for w in ways})
    labels = dict(served.labels)
    # Two set-ups of one server need something that tells them apart.
    given = fact(bundle, "implementation").text("")
    if (
        served.stack
        and given
        and _STACKS.get(given.lower(), given) != stack.spec["project"]["name"]
    ):
        labels["implementation"] = given
    options = {token(key): value[:200] for key, value in (labels | served.overrides).items()}
    # A serving run has no environment, so its set-up is part of its configuration.
    set_up = given_set_up(partial(fact, bundle), vendor, options)
    spec = {
        "stackDigest": stack.digest,
        "dtype": text("dtype"),
        "quantization": text("quantization"),
        "parallelism": parallelism,
        "attentionBackend": text("attention_backend"),
        "kvCache": stated({"dtype": text("kv_cache_dtype")}),
        "speculative": stated({"method": text("speculative")}),
        "options": options | set_up,
    }
    split = (f"{way[0].upper()}P{size}" for way, size in parallelism.items() if size > 1)
    words = [stack.title, text("quantization") or text("dtype"), *split, *labels.values()]
    words += [listed(served.overrides), *set_up_words(set_up)]
    return stated(spec), shortened_apart(" · ".join(filter(None, words)))


def _workload(served: Served, bundle: Bundle) -> tuple[Json, str]:
    rate, concurrency, pattern = served.load
    pacing = pattern or ("poisson" if rate else "")
    # The format has no field for it, yet runs with different limits must never share a group.
    limit = f"at most {concurrency} at once" if concurrency else ""
    arrival = ", ".join(filter(None, (pacing, limit)))
    tokens = {"prompt": served.prompt, "output": served.output}
    for side, name in (("prompt", "input_len"), ("output", "output_len")):
        is_stated = tokens[side].get("distribution", "observed") != "observed"
        length = None if is_stated else fact(bundle, name).count()
        if length:
            tokens[side] = {"distribution": "requested", "mean": length}
    dataset = served.dataset or fact(bundle, "dataset").text("")
    if pacing:
        generation = "open_loop"
    elif concurrency:
        generation = "closed_loop"
    else:
        generation = "offline"
    spec = {
        "dataset": stated({"name": dataset}),
        "tokens": stated(tokens),
        "arrival": token(arrival) if arrival else "",
        "requestRatePerSecond": rate,
        "requestCount": served.sent or served.completed or None,
        "loadGeneration": generation,
    }
    # Without streaming, a whole answer is one chunk, and there are no gaps to measure.
    metrics = {axis.metric for axis in served.figures}
    one_token = "ttft_ms" in metrics and served.output.get("mean") == 1
    spec = stated(spec) | {"streaming": bool(metrics & {"itl_ms", "tpot_ms"}) or one_token}
    pace = (
        load_text(spec),
        arrival.removeprefix("poisson").strip(", ") if arrival else "all at once",
    )
    return spec, " · ".join(filter(None, (lengths_text(spec), ", ".join(filter(None, pace)))))


def _accelerators(bundle: Bundle) -> tuple[str, int | None]:
    """Their name and total. The fact gpu may give both, as in `8x H200`."""
    name, total = fact(bundle, "gpu").text(""), fact(bundle, "gpu_count")
    if total and total.integer() < 1:
        raise total.wrong("must be above zero")
    match = _COUNTED.fullmatch(name)
    if not match:
        return name, total.count()
    count = int(match[1] or match[4])
    if not count:
        raise fact(bundle, "gpu").wrong("must count at least one accelerator")
    if total and total.integer() != count:
        raise total.wrong(f"must agree with --fact gpu, which says {count}")
    return match[2] or match[3], count


def _topology(name: str, count: int, bundle: Bundle) -> Json:
    nodes = fact(bundle, "nodes").count() or 1
    if count % nodes:
        raise fact(bundle, "nodes").wrong(f"must divide the {count} accelerators evenly")
    device = device_of(name) or gpus.identify(name)
    vendor = {} if device.vendor == "unknown" else {"acceleratorVendor": device.vendor}
    sizes = {"acceleratorsPerNode": count // nodes, "nodeCount": nodes}
    return vendor | {"acceleratorModel": device.product} | sizes


def _outcome(served: Served, source: str) -> Json:
    if not served.figures:
        raise InvalidInput.at(served.where, "has no throughput or latency")
    outcome: Json = {
        "status": "valid" if served.completed else "invalid",
        "measurements": [
            axis._asdict() | {"value": value} for axis, value in served.figures.items()
        ],
    }
    if served.sent and served.sent > served.completed:
        failed = served.sent - served.completed
        outcome["caveats"] = [f"{failed:,} of {served.sent:,} requests failed."]
    elif not served.completed:
        outcome["caveats"] = ["No request completed."]
    if served.own_figures:
        outcome["sourceNative"] = {"source": source, "metrics": served.own_figures}
    return outcome


def add_served(served: Served, source: str, bundle: Bundle) -> None:
    """Adds nothing unless all five manifests are valid."""
    date = served.date or fact(bundle, "observed_at")
    accelerator, count = _accelerators(bundle)
    needed = {
        "gpu": accelerator,
        "gpu_count": count,
        "observed_at": date,
        "model": served.model or fact(bundle, "model"),
    }
    absent = [name for name, value in needed.items() if not value]
    if absent or count is None:
        raise missing(bundle, served.where, *absent)

    def parsed(kind: str, spec: Json, title: str) -> ValidManifest:
        metadata = {"name": slugify(without_addresses(title)), "title": title[:200]}
        return bundle.parse(envelope(kind, spec, metadata), served.where, kind)

    model = parsed(kinds.SERVED_MODEL, *_model(served, bundle))
    stack = parsed(kinds.SERVING_STACK, *_stack(served, bundle))
    topology = _topology(accelerator, count, bundle)
    vendor = topology.get("acceleratorVendor", "")
    configuration = parsed(
        kinds.SERVING_CONFIGURATION, *_configuration(served, bundle, stack, vendor)
    )
    workload = parsed(kinds.SERVING_WORKLOAD, *_workload(served, bundle))
    spec = {
        "modelDigest": model.digest,
        "configurationDigest": configuration.digest,
        "workloadDigest": workload.digest,
        "topology": topology,
        "harness": {"name": token(source), "version": "unspecified"},
        "qualityPolicy": "unchecked",
        "observedAt": instant(date, fact(bundle, "date_order").text("")),
        **_outcome(served, source),
    }
    title = f"{model.title} · {configuration.title} · {workload.title}"
    run = parsed(kinds.SERVING_RUN, spec, title)
    if bundle.wants_run(run, model.title, title):
        for part in (model, stack, configuration, workload):
            bundle.put(part, served.where)
        bundle.put(run, served.where, RunDetails(source))
