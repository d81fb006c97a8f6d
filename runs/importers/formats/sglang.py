"""The results of SGLang's `bench_serving`. Of `server_info`, only a few settings are read."""

from functools import partial
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.format import Format
from runs.importers.results.nodes import Node, json_with_keys
from runs.importers.results.served import FACTS, Load, Served
from runs.importers.results.serving_rows import (
    figures_in,
    observed_lengths,
    read_served,
    request_rate,
    requests_listed,
)
from runs.importers.results.spelling import stated
from runs.policy.serving import WHOLE_RUN, Axis

_SERVER_INFO = {
    **{name: name for name in ("version", "dtype", "quantization", "attention_backend")},
    "kv_cache_dtype": "kv_cache_dtype",
    "speculative": "speculative_algorithm",
    "tensor_parallel": "tp_size",
    "pipeline_parallel": "pp_size",
    "data_parallel": "dp_size",
    "expert_parallel": "ep_size",
}
# The comparison key hashes the set of measurements, and each version adds percentiles.
_MEASURED_STATISTICS = (WHOLE_RUN, "mean", "median", "std", "p99")


def _figures(row: Node) -> tuple[dict[Axis, float], dict[str, float]]:
    """The measurements, and the rest as the source's own figures."""
    measured, own = {}, {}
    for axis, value in figures_in(row):
        if axis.statistic in _MEASURED_STATISTICS:
            measured[axis] = value
        else:
            own[f"{axis.statistic}_{axis.metric}"] = value
    return measured, own


def _requested(length: Node, ratio: Node) -> dict[str, Any]:
    """SGLang draws each length between the ratio times the stated length, and that length."""
    longest, share = length.integer(), ratio.number() if ratio else 1
    if share == 1:
        return {"distribution": "fixed", "mean": longest}
    return {"distribution": "uniform", "mean": longest * (1 + share) / 2, "maximum": longest}


def _served(row: Node, bundle: Bundle) -> Served:
    completed, dataset = row["completed"].required().count() or 0, row["dataset_name"].text("")
    # A server of another make answers with something else.
    info = row["server_info"]
    info = info if isinstance(info.value, dict) else Node(None, info.where)
    prompt, output = (
        observed_lengths(row[f"total_{s}_tokens"], completed) for s in ("input", "output")
    )
    if dataset.startswith("random") and row["random_input_len"] and row["random_output_len"]:
        ratio = row["random_range_ratio"]
        prompt, output = (_requested(row[f"random_{s}_len"], ratio) for s in ("input", "output"))
    elif dataset == "sharegpt" and row["sharegpt_output_len"].count():
        output = {"distribution": "fixed", "mean": row["sharegpt_output_len"].count()}
    replayed = row["request_rate"].value == "trace"
    rate = None if replayed else request_rate(row["request_rate"])
    backend = row["backend"].text("")
    figures, own_figures = _figures(row)
    sent = requests_listed(row, completed)
    if sent and sent > completed:
        # Only a report with details has it, so as a measurement it would split the group.
        own_figures["error_rate"] = (sent - completed) / sent
    return Served(
        row.where,
        model=info["model_path"].text(""),
        tokenizer=info["tokenizer_path"].text(""),
        stack="sglang" if backend.startswith("sglang") else backend,
        settings={name: info[key] for name, key in _SERVER_INFO.items()},
        labels=stated({"tag": row["tag"].text("")}),
        load=Load(rate, row["max_concurrency"].count(), "replayed trace" if replayed else ""),
        dataset=dataset,
        prompt=prompt,
        output=output,
        completed=completed,
        sent=sent,
        figures=figures,
        own_figures=own_figures,
        date=Node(None, row.where),
    )


FORMAT = Format(
    "sglang",
    "SGLang serving benchmark JSON Lines",
    lambda file: json_with_keys(file, "total_output_tokens_retokenized"),
    partial(read_served, "sglang-bench", _served),
    FACTS,
)
