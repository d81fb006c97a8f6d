"""Made-up serving results."""

from runs.manifests.manifest import envelope
from runs.models import ServingRun
from runs.tests.samples import digest, ingest_json, ingest_lines, uuid_for

LIMIT = {"metric": "ttft_ms", "statistic": "p99", "operator": "<=", "value": 450, "unit": "ms"}
VLLM = {
    **{"date": "20260301-101500", "backend": "openai", "model_id": "acme/Otter-3.1-8B-Instruct"},
    **{"tokenizer_id": "acme/Otter-3.1-8B-Instruct", "num_prompts": 100, "completed": 100},
    **{"request_rate": 4.0, "burstiness": 1.0, "max_concurrency": None, "duration": 25.0},
    **{"total_input_tokens": 51200, "total_output_tokens": 12800, "request_goodput": None},
    **{"request_throughput": 4.0, "output_throughput": 512.0, "total_token_throughput": 2560.0},
    **{"median_ttft_ms": 40.0, "std_ttft_ms": 0.0, "p99_ttft_ms": 90.5, "p99.9_ttft_ms": 99.0},
    **{"median_tpot_ms": 8.0, "p99_tpot_ms": 9.0},
}
SGLANG = {
    **{"backend": "sglang", "dataset_name": "random", "request_rate": 2.0, "completed": 50},
    **{"total_input_tokens": 25000, "total_output_tokens": 6000, "max_concurrency": None},
    **{"total_output_tokens_retokenized": 5990, "output_throughput": 240.0, "duration": 25.0},
    **{"random_input_len": 1000, "random_output_len": 250, "random_range_ratio": 0.0},
    **{"median_ttft_ms": 80.0, "median_itl_ms": 12.0},
}


def served(name="swift", tps=1000, ttft=None, load=(), model_name="Otter-3.1-8B", **spec):
    """The five manifests of one run."""

    def made(kind, body, title):
        return envelope(kind, body, {"name": title.lower(), "title": title})

    model = made("ModelRevision", {"model": model_name}, model_name)
    stack = made("ServingStackRevision", {"project": {"name": name}, "revision": {}}, name)
    setup = {"stackDigest": digest(stack), "dtype": "fp8"}
    configuration = made("ServingConfiguration", setup, name)
    traffic = {"streaming": True, "loadGeneration": "open_loop"} | dict(load)
    workload = made("ServingWorkload", traffic, "chat")
    figures = [("output_token_throughput_tps", "reported", "tokens_s", tps)]
    figures += [("ttft_ms", "p99", "ms", ttft)] if ttft else []
    keys = ("metric", "statistic", "unit", "value")
    run = {
        "modelDigest": digest(model),
        "configurationDigest": digest(configuration),
        "workloadDigest": digest(workload),
        "topology": topology(),
        "harness": {"name": "loadgen", "version": "1"},
        "qualityPolicy": "unchecked",
        "status": "valid",
        "measurements": [dict(zip(keys, figure, strict=True)) for figure in figures],
        "observedAt": "2026-03-01T12:00:00Z",
    }
    return [model, stack, configuration, workload, made("ServingRun", run | spec, "run")]


def topology(name="NVIDIA B200-SXM-180GB", count=8):
    return {"acceleratorModel": name, "acceleratorsPerNode": count, "nodeCount": 1}


def stored(result):
    return ServingRun.objects.with_context().get(manifest=digest(result[-1]))


def publish(*results):
    assert ingest_json([manifest for each in results for manifest in each]).errors == []
    return [stored(each) for each in results]


def row_id(result):
    return str(uuid_for(digest(result[-1])))


def ingest_catalog(*rows, **options):
    """Pairs of a `served(...)` and the other columns of its run's row."""
    source = str(uuid_for("source"))
    lines = [("sources", {"id": source, "slug": "board", "name": "Board"})]
    tables = ("serving_stack_revisions", "serving_configurations", "serving_workloads")
    for result, columns in rows:
        named = zip(("model_revisions", *tables), result, strict=False)
        lines += [(table, {"manifest": part}) for table, part in named]
        row = {"id": row_id(result), "sourceId": source, "manifest": result[-1]}
        lines += [("serving_runs", row | columns), ("serving_measurements", {})]
    return ingest_lines([{"table": table, "row": row} for table, row in lines], **options)


def ranks():
    rows = ServingRun.objects.public().values_list("configuration__name", "rank")
    return dict(rows)
