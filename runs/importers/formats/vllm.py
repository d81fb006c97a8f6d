"""The results of `vllm bench serve`."""

import math
import re
from functools import partial
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.format import Format
from runs.importers.results.facts import fact
from runs.importers.results.nodes import Node, json_with_keys
from runs.importers.results.served import FACTS, Load, Served
from runs.importers.results.serving_rows import (
    figures_in,
    first_of,
    observed_lengths,
    read_served,
    request_rate,
    requests_listed,
)
from runs.importers.results.spelling import parameter_text
from runs.policy.serving import WHOLE_RUN, Axis

# What people call these in vLLM's `--metadata`.
_STACK_KEYS = ("framework", "engine", "stack")
_METADATA = {
    "dtype": ("dtype",),
    "quantization": ("quantization",),
    "version": ("version",),
    "tensor_parallel": ("tp", "tensor_parallel", "tensor_parallel_size", "tensor-parallel-size"),
}
_LENGTHS = {
    side: (f"random_{side}_len", f"random-{side}-len", f"{side}_len", f"{side}-len")
    for side in ("input", "output")
}
_READ_KEYS = {
    *("date", "backend", "endpoint_type", "label", "model_id", "tokenizer_id", "request_rate"),
    *("num_prompts", "burstiness", "max_concurrency", "completed", "failed", "run_number"),
    *("ramp_up_strategy", "ramp_up_start_rps", "ramp_up_end_rps", *_STACK_KEYS),
    *(key for keys in _METADATA.values() for key in keys),
}
# What vLLM measured, as against what it was told.
_RESULT_KEY = re.compile(
    r"duration|rtfx|max_output_tokens_per_s|max_concurrent_requests|request_goodput:?"
    r"|total_(input|output)_\w+|\w+_throughput|(mean|median|std|p[\d.]+)_\w+_ms"
    r"|spec_decode_\w+|diffusion_\w+|probe_(completed|failed|\w+_ms)"
)


def _is_of_sweep(row: Node) -> bool:
    """`vllm bench sweep` adds this key to each result, and then the arguments that it varied."""
    return "run_number" in row


def _sent(row: Node, completed: int) -> int:
    """`num_prompts` is only the argument, and a dataset may hold fewer. Old files say no more."""
    if row["failed"]:
        return completed + (row["failed"].count() or 0)
    listed = requests_listed(row, completed)
    if listed:
        return listed
    asked = row["num_prompts"].required().count()
    if not asked or completed > asked:
        raise row["num_prompts"].wrong("must be above zero, and no fewer than were completed")
    return asked


def _added_settings(row: Node, bundle: Bundle) -> tuple[dict[str, str], dict[str, str]]:
    """Labels and overrides: what `--metadata` or a sweep added. Text may be private."""
    asked_for = [name.strip() for name in fact(bundle, "labels").text("").split(",")]
    labels = {
        key: row[key].text()
        for key in ("label", *asked_for)
        if isinstance(row[key].value, str) and row[key]
    }
    overrides, left_out = {}, []
    for key, node in row.pairs():
        name = key.replace("-", "_")
        if key in labels or name in _READ_KEYS or _RESULT_KEY.fullmatch(name):
            continue
        # The lists are figures of single requests.
        if not node or isinstance(node.value, list):
            continue
        is_swept = _is_of_sweep(row) and isinstance(node.value, int | float) and name != "port"
        if is_swept and any(key in keys for keys in _LENGTHS.values()):
            continue
        if is_swept or key in asked_for:
            overrides[name] = parameter_text(node.value)
        else:
            left_out.append(key)
    if left_out:
        bundle.warn(
            f"{row.where.file} has metadata that is left out: {', '.join(sorted(left_out))[:300]}. "
            "If it tells set-ups apart and may be public, keep it with --fact labels=KEY,KEY."
        )
    return labels, overrides


def _load(row: Node) -> Load:
    load = Load(request_rate(row["request_rate"]), row["max_concurrency"].count())
    if row["ramp_up_strategy"]:
        ends = (f"{row[f'ramp_up_{end}_rps'].number():g}" for end in ("start", "end"))
        return load._replace(
            rate=None, pattern=f"{row['ramp_up_strategy'].text()} ramp from " + " to ".join(ends)
        )
    if load.rate and row["burstiness"]:
        shape = row["burstiness"].any_number()
        if shape != 1:
            pattern = "evenly spaced" if shape == math.inf else f"gamma {shape:g}"
            return load._replace(pattern=pattern)
    return load


def _lengths(row: Node, side: str, completed: int) -> dict[str, Any]:
    """Only a sweep writes down the lengths that it asked for."""
    requested = first_of(row, *_LENGTHS[side])
    if _is_of_sweep(row) and requested.count():
        return {"distribution": "requested", "mean": requested.integer()}
    return observed_lengths(row[f"total_{side}_tokens"], completed)


def _served(row: Node, bundle: Bundle) -> Served:
    completed = row["completed"].required().count() or 0
    sent = _sent(row, completed)
    figures = dict(figures_in(row))
    if figures and sent:
        figures[Axis("error_rate", WHOLE_RUN, "ratio")] = (sent - completed) / sent
    # Goodput counts the requests that met thresholds which the file does not hold.
    goodput = first_of(row, "request_goodput", "request_goodput:")
    labels, overrides = _added_settings(row, bundle)
    date = row["date"]
    if date and re.fullmatch(r"\d{8}-\d{6}", date.text()):
        date = Node(date.text().replace("-", "T"), date.where)
    return Served(
        row.where,
        model=row["model_id"].text(""),
        tokenizer=row["tokenizer_id"].text(""),
        stack=first_of(row, *_STACK_KEYS).text(""),
        settings={name: first_of(row, *keys) for name, keys in _METADATA.items()},
        labels=labels,
        overrides=overrides,
        load=_load(row),
        prompt=_lengths(row, "input", completed),
        output=_lengths(row, "output", completed),
        sent=sent,
        completed=completed,
        figures=figures,
        own_figures={"request_goodput": goodput.non_negative()} if goodput else {},
        date=date,
    )


FORMAT = Format(
    "vllm",
    "vLLM serving benchmark JSON",
    lambda file: json_with_keys(file, "model_id", "num_prompts"),
    partial(read_served, "vllm-bench", _served),
    (*FACTS, "labels"),
)
