"""The results of `vllm bench serve`."""

import math
import re
from functools import partial

from runs.importers.bundle import Bundle
from runs.importers.format import Format
from runs.importers.results.facts import fact
from runs.importers.results.nodes import Node, json_with_keys
from runs.importers.results.serving import FACTS, Load, Served
from runs.importers.results.serving_rows import (
    figures_in,
    first_of,
    observed_lengths,
    read_served,
    request_rate,
)

# What people call these in vLLM's `--metadata`.
_STACK_KEYS = ("framework", "engine", "stack")
_METADATA = {
    "dtype": ("dtype",),
    "quantization": ("quantization",),
    "version": ("version",),
    "tensor_parallel": ("tp", "tensor_parallel", "tensor_parallel_size"),
}
_VLLM_TEXTS = {
    *("date", "backend", "endpoint_type", "label", "model_id", "tokenizer_id", "request_rate"),
    *("ramp_up_strategy", *_STACK_KEYS, *(key for keys in _METADATA.values() for key in keys)),
}


def _served(row: Node, bundle: Bundle) -> Served:
    sent, completed = (
        row["num_prompts"].required().count(),
        row["completed"].required().count() or 0,
    )
    if not sent or completed > sent:
        raise row["num_prompts"].wrong("must be above zero, and no fewer than were completed")
    texts = [key for key, node in row.pairs() if isinstance(node.value, str) and node]
    labels = [name.strip() for name in fact(bundle, "labels").text("").split(",")]
    if left_out := sorted(set(texts) - _VLLM_TEXTS - set(labels)):
        bundle.warn(
            f"{row.where.file} has metadata that is left out: {', '.join(left_out)[:300]}. If it "
            "tells set-ups apart and may be public, keep it with --fact labels=KEY,KEY."
        )
    load = Load(request_rate(row["request_rate"]), row["max_concurrency"].count())
    if row["ramp_up_strategy"]:
        ends = (f"{row[f'ramp_up_{end}_rps'].number():g}" for end in ("start", "end"))
        load = load._replace(
            rate=None, pattern=f"{row['ramp_up_strategy'].text()} ramp from " + " to ".join(ends)
        )
    elif load.rate and row["burstiness"] and (shape := row["burstiness"].any_number()) != 1:
        load = load._replace(pattern="evenly spaced" if shape == math.inf else f"gamma {shape:g}")
    date = row["date"]
    if date and re.fullmatch(r"\d{8}-\d{6}", date.text()):
        date = Node(date.text().replace("-", "T"), date.where)
    return Served(
        row.where,
        model=row["model_id"].text(""),
        tokenizer=row["tokenizer_id"].text(""),
        stack=first_of(row, *_STACK_KEYS).text(""),
        settings={name: first_of(row, *keys) for name, keys in _METADATA.items()},
        labels={key: row[key].text() for key in ("label", *labels) if key in texts},
        load=load,
        prompt=observed_lengths(row["total_input_tokens"], completed),
        output=observed_lengths(row["total_output_tokens"], completed),
        sent=sent,
        completed=completed,
        figures=dict(figures_in(row)),
        date=date,
    )


FORMAT = Format(
    "vllm",
    "vLLM serving benchmark JSON",
    lambda file: json_with_keys(file, "model_id", "num_prompts"),
    partial(read_served, "vllm-bench", _served),
    (*FACTS, "labels"),
)
