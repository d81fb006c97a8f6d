import json

import pytest

from runs.importers.reading import Input
from runs.manifests import kinds
from runs.policy.serving import figures_of
from runs.policy.serving_words import arrival_text, concurrency_limit
from runs.serving.tests.samples import SGLANG, VLLM
from runs.tests.importers.helpers import ABSENT, changed, json_lines, read_paths
from runs.tests.importers.printed_files import CASES

FACTS = {"gpu": "H200", "gpu_count": "2", "observed_at": "2026-02-01", "model": "Given-7B"}


@pytest.fixture
def read(tmp_path):
    def read(*rows, facts=FACTS, **more):
        (path := tmp_path / "bench.json").write_text(json_lines(rows))
        return read_paths(Input(path, path.name), facts=facts | more)

    return read


def specs(outcome, kind):
    assert outcome.errors == []
    return [e.manifest.spec for e in outcome.entries.values() if e.manifest.kind == kind]


def figures(outcome):
    [run] = specs(outcome, kinds.SERVING_RUN)
    return {axis.name: value for axis, value in figures_of(run).items()}


def test_vllm_gives_its_figures_with_output_throughput_first(read):
    outcome = read(VLLM)
    assert list(figures(outcome).items()) == [
        ("output_token_throughput_tps.reported", 512),
        ("token_throughput_tps.reported", 2560),
        ("request_throughput_rps.reported", 4),
        *(("ttft_ms.median", 40), ("ttft_ms.p99", 90.5), ("ttft_ms.p99_9", 99), ("ttft_ms.std", 0)),
        *(("tpot_ms.median", 8), ("tpot_ms.p99", 9), ("error_rate.reported", 0)),
    ]
    [run] = specs(outcome, kinds.SERVING_RUN)
    assert run["observedAt"] == "2026-03-01T10:15:00.000Z"
    assert specs(outcome, kinds.SERVED_MODEL) == [{"model": "acme/Otter-3.1-8B-Instruct"}]
    # Its `backend` is the client's protocol.
    assert specs(outcome, kinds.SERVING_STACK)[0]["project"]["name"] == "Server not stated"


def test_each_load_and_length_is_a_workload_of_its_own(read):
    loads = [
        {},
        {"request_rate": 8},
        {"request_rate": "inf"},
        {"request_rate": "inf", "max_concurrency": 16},
        {"request_rate": "inf", "max_concurrency": 32},
        {"max_concurrency": 16},
        {"burstiness": 0.5},
        {"ramp_up_strategy": "linear", "ramp_up_start_rps": 1, "ramp_up_end_rps": 9},
        {"total_input_tokens": 102400},
    ]
    workloads = specs(read(*(VLLM | load for load in loads)), kinds.SERVING_WORKLOAD)
    assert len(workloads) == len(loads)
    assert {each["loadGeneration"] for each in workloads} == {"open_loop", "closed_loop", "offline"}


def test_no_generated_text_or_unlisted_setting_is_published(read):
    private = {"generated_texts": ["SECRET"], "errors": ["SECRET"], "itls": [[0.1]]}
    info = {"model_path": "/home/SECRET/models/otter-8b/", "tokenizer_path": "/home/SECRET/tok"}
    info |= {"api_key": "SECRET", "host": "SECRET", "tp_size": 2, "dtype": "auto", "version": "0.5"}
    outcome = read(SGLANG | private | {"server_info": info}, model="")
    outcome.entries.update(read(VLLM | private | {"cluster": "SECRET"}).entries)
    published = json.dumps(
        [(e.manifest.spec, e.manifest.metadata) for e in outcome.entries.values()]
    )
    assert "secret" not in published.lower()
    assert {"model": "otter-8b", "tokenizer": {"name": "tok"}} in specs(outcome, kinds.SERVED_MODEL)
    settings = [set(spec) - {"stackDigest"} for spec in specs(outcome, kinds.SERVING_CONFIGURATION)]
    assert sorted(settings, key=len) == [set(), {"parallelism"}]


def test_metadata_is_kept_only_when_asked_for(read):
    outcome = read(VLLM | {"framework": "sgl", "chunked": "on"}, labels="chunked")
    assert specs(outcome, kinds.SERVING_STACK)[0]["project"]["name"] == "SGLang"
    assert specs(outcome, kinds.SERVING_CONFIGURATION)[0]["options"] == {"chunked": "on"}


def test_zero_for_a_missing_sample_is_no_measurement(read):
    outcome = read(VLLM | {"median_tpot_ms": 0.0, "p99_tpot_ms": 0.0})
    assert not any(name.startswith("tpot") for name in figures(outcome))


def test_failed_requests_are_told_and_a_run_with_none_completed_is_invalid(read):
    partly = read(VLLM | {"completed": 75})
    assert figures(partly)["error_rate.reported"] == 0.25
    assert specs(partly, kinds.SERVING_RUN)[0]["caveats"] == ["25 of 100 requests failed."]
    nothing = read(VLLM | {"completed": 0, "output_throughput": 0})
    assert specs(nothing, kinds.SERVING_RUN)[0]["status"] == "invalid"


def test_sglang_takes_a_bare_infinity_and_its_requested_lengths(read):
    [workload] = specs(read(SGLANG | {"request_rate": float("inf")}), kinds.SERVING_WORKLOAD)
    assert workload["loadGeneration"] == "offline"
    assert workload["tokens"]["prompt"] == {"distribution": "uniform", "mean": 500, "maximum": 1000}


def test_every_fact_that_is_needed_is_named_once(read):
    messages = [error.message for error in read(SGLANG, SGLANG, facts={}).errors]
    for message, name in zip(messages, ("gpu", "gpu_count", "observed_at", "model"), strict=True):
        assert f"--fact {name}=" in message


@pytest.mark.parametrize(
    ("facts", "name", "per_node", "nodes"),
    [
        ({"gpu": "8x H200"}, "NVIDIA H200", 8, 1),
        ({"gpu": "MI300X x 16", "nodes": "2"}, "AMD Instinct MI300X", 8, 2),
        ({"gpu": "MI300X", "gpu_count": "4"}, "AMD Instinct MI300X", 4, 1),
        ({"gpu": "Gaudi X 3", "gpu_count": "1"}, "Gaudi X 3", 1, 1),
    ],
)
def test_the_number_of_accelerators_is_never_guessed(read, facts, name, per_node, nodes):
    [run] = specs(read(VLLM, facts=facts), kinds.SERVING_RUN)
    keys = ("acceleratorModel", "acceleratorsPerNode", "nodeCount")
    assert [run["topology"][key] for key in keys] == [name, per_node, nodes]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("output_throughput", -1),
        ("p99_ttft_ms", float("nan")),
        ("request_rate", "fast"),
        ("completed", ABSENT),
        ("date", "yesterday"),
    ],
)
def test_a_wrong_value_is_located_and_its_line_adds_nothing(read, key, value):
    outcome = read(VLLM, changed(VLLM | {"framework": "other"}, {key: value}))
    assert outcome.places == [f"bench.json:2: {key}"]
    assert len(outcome.entries) == 5


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({"gpu": "H200"}, "--fact gpu_count=VALUE"),
        ({"gpu": "H200", "gpu_count": "0"}, "must be above zero"),
        ({"gpu": "0x H200"}, "at least one"),
        ({"gpu": "8x H200", "gpu_count": "4"}, "which says 8"),
    ],
)
def test_a_run_needs_a_number_of_accelerators_above_zero(read, facts, why):
    assert why in read(VLLM | {"tensor_parallel_size": 2}, facts=facts).error


@pytest.mark.parametrize(
    ("load", "arrival", "words", "limit"),
    [
        ({}, "poisson", "poisson", None),
        (
            {"request_rate": "inf", "max_concurrency": 32},
            "at_most_32_at_once",
            "at most 32 at once",
            32,
        ),
        (
            {"burstiness": 0.5, "max_concurrency": 8},
            "gamma_0_5_at_most_8_at_once",
            "gamma 0.5, at most 8 at once",
            8,
        ),
    ],
)
def test_arrival_is_a_token_that_pages_put_into_words(read, load, arrival, words, limit):
    [workload] = specs(read(VLLM | load), kinds.SERVING_WORKLOAD)
    assert workload["arrival"] == arrival
    assert arrival_text(arrival) == words
    assert concurrency_limit(workload) == limit


def read_case(name):
    return read_paths(CASES / name, facts=FACTS)


def test_vllm_sent_what_completed_or_failed_however_many_were_asked_for(read):
    short = read_case("vllm-short-dataset.json")
    assert specs(short, kinds.SERVING_WORKLOAD)[0]["requestCount"] == 80
    assert figures(short)["error_rate.reported"] == 0
    assert "caveats" not in specs(short, kinds.SERVING_RUN)[0]
    more = read(VLLM | {"completed": 150, "failed": 50})
    assert specs(more, kinds.SERVING_RUN)[0]["caveats"] == ["50 of 200 requests failed."]


def test_a_vllm_file_with_no_count_of_failures_goes_by_its_argument():
    assert figures(read_case("serving-mostly-failed.json"))["error_rate.reported"] == 0.99
    assert figures(read_case("serving-steady.json"))["error_rate.reported"] == 0


def test_repeats_are_runs_of_one_configuration():
    outcome = read_case("serving-repeats.jsonl")
    firsts = [run["measurements"][0]["value"] for run in specs(outcome, kinds.SERVING_RUN)]
    assert sorted(firsts) == [101, 105, 112, 170]
    assert len(specs(outcome, kinds.SERVING_CONFIGURATION)) == 1


def test_a_sweeps_overrides_tell_its_configurations_apart():
    outcome = read_case("vllm-sweep.jsonl")
    configurations = specs(outcome, kinds.SERVING_CONFIGURATION)
    assert [each["options"] for each in configurations] == [
        {"max_num_seqs": "64", "enable_prefix_caching": "true"},
        {"max_num_seqs": "256", "enable_prefix_caching": "false"},
    ]
    assert [each["parallelism"] for each in configurations] == [{"tensor": 2}] * 2
    assert len(specs(outcome, kinds.SERVING_WORKLOAD)) == 1


def test_a_sweeps_load_results_and_text_are_no_settings(read):
    swept = {"max-concurrency": 8, "random-input-len": 500, "max-num-seqs": 64, "port": 8123}
    swept |= {"download_dir": "/home/someone", "compilation_config": {"level": 3}}
    repeats = [
        VLLM
        | swept
        | {"run_number": n, "spec_decode_num_drafts": n, "mean_client_queue_time_ms": n}
        for n in (0, 1)
    ]
    outcome = read(*repeats)
    [configuration] = specs(outcome, kinds.SERVING_CONFIGURATION)
    assert configuration["options"] == {"max_num_seqs": "64"}
    [workload] = specs(outcome, kinds.SERVING_WORKLOAD)
    assert workload["tokens"]["prompt"] == {"distribution": "requested", "mean": 500}


def test_outside_a_sweep_a_number_is_a_setting_only_when_asked_for(read):
    row = VLLM | {"max_num_seqs": 64}
    assert "options" not in specs(read(row), kinds.SERVING_CONFIGURATION)[0]
    [asked] = specs(read(row, labels="max_num_seqs"), kinds.SERVING_CONFIGURATION)
    assert asked["options"] == {"max_num_seqs": "64"}


def test_goodput_is_only_the_sources_own_figure(read):
    outcome = read(VLLM | {"request_goodput": 3.5})
    assert figures(outcome) == figures(read(VLLM))
    [run] = specs(outcome, kinds.SERVING_RUN)
    assert run["sourceNative"]["metrics"] == {"request_goodput": 3.5}


def test_sglangs_details_tell_how_many_requests_failed(read):
    outcome = read_case("sglang-failed-requests.jsonl")
    [run] = specs(outcome, kinds.SERVING_RUN)
    assert run["caveats"] == ["50 of 200 requests failed."]
    assert run["sourceNative"]["metrics"] == {"error_rate": 0.25}
    assert specs(outcome, kinds.SERVING_WORKLOAD)[0]["requestCount"] == 200
    assert read(SGLANG | {"errors": [""] * 50}).digests == read(SGLANG).digests
    assert read(SGLANG | {"errors": [""] * 49}).digests == read(SGLANG).digests


def test_sglangs_further_percentiles_are_its_own_figures():
    old, new = specs(read_case("sglang-more-percentiles.jsonl"), kinds.SERVING_RUN)
    assert list(figures_of(old)) == list(figures_of(new))
    assert "sourceNative" not in old
    assert new["sourceNative"]["metrics"]["p95_e2e_latency_ms"] == 21
    assert len(new["sourceNative"]["metrics"]) == 8


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "runs", "first"),
    [
        ("vllm/llama8b-sweep.json", 12, 120.810),
        ("sglang/llama70b-online.jsonl", 7, 537.414),
        ("sglang/deepseek-infinite-rate.jsonl", 1, 12412.39),
    ],
)
def test_real_files_give_their_figures(corpus, name, runs, first):
    outcome = read_paths(corpus / "more-results" / name, facts=FACTS)
    entries = [e for e in outcome.entries.values() if e.manifest.kind == kinds.SERVING_RUN]
    assert (outcome.errors, len(entries)) == ([], runs)
    earliest = min(entries, key=lambda entry: entry.where.line or 0).manifest.spec
    assert earliest["measurements"][0]["value"] == pytest.approx(first, abs=0.005)
