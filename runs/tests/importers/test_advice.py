"""Output that is known and not read is named, and a table that only mentions it is not."""

import tracemalloc

import pytest

from runs.importers.advice import advice_for, known_kind
from runs.importers.files import InputFile
from runs.importers.results.printouts import markdown_headers
from runs.tests.importers.printed_files import CASES
from runs.tests.importers.tool_files import read

VLLM = (CASES / "vllm-printed.md").read_text()
RESULTS = "| kernel | N | time (ms) |\n|---|---|---|\n| a | 8 | 1.5 |\n| b | 8 | 2.5 |\n\n"
NVBENCH = (
    "| N | Samples | CPU Time | Noise | GPU Time | Noise |\n|---|---|---|---|---|---|\n"
    "| 8 | 100x | 21.5 us | 2.0% | 15.5 us | 1.0% |\n"
)
OUTPUTS = [
    (VLLM, "--save-result"),
    (
        "==== Serving Benchmark Result ====\nBackend:    sglang\nTraffic request rate:    inf  \n"
        "Successful requests:     50\n",
        "--output-file",
    ),
    ("Throughput: 4.10 requests/s, 900.00 total tokens/s, 90.00 output tokens/s\n", "offline"),
    (",date,model_id,tokenizer_id,num_prompts,duration\n0,20260801,a,a,10,1.5\n", "JSON files"),
    (
        "   Type  Time(%)  Time  Calls  Avg  Min  Max  Name\n"
        "GPU activities:  100.00%  2.0ms  2  1.0ms  1.0ms  1.0ms  add(float*)\n",
        "nsys profile",
    ),
    (
        '"Type","Time(%)","Time","Calls","Avg","Name"\n"GPU",100.0,2.5,2,1.25,"add"\n',
        "nsys profile",
    ),
    ("Metric Name  Metric Unit  Metric Value\n-----  -----  -----\nDuration  us  3.5\n", "--csv"),
    ("Index,KernelName,gpu-id,BeginNs,EndNs\n0,add,1,100,900\n", "--stats"),
    ("name,iterations,real_time,cpu_time,time_unit\nBM_a,10,5.5,5.5,ns\n", "--benchmark_out"),
    ("| Benchmark | Time | CPU | Iterations |\n|-|-|-|-|\n| a | 5 ns | 5 ns | 9 |\n", "_out=FILE"),
    ("Name (time in us)   Min   Max\n------\ntest_a   1.5 (1.0)   2.5 (1.0)\n", "--benchmark-json"),
    (NVBENCH, "--json"),
    ("Benchmark 1: ./a\n  Time (mean ± σ):     10.5 ms ±   0.2 ms\n", "--export-csv"),
    ("| Command | Mean [ms] | Min [ms] |\n|:--|--:|--:|\n| `a` | 1.5 ± 0.1 | 1.4 |\n", "hyperfine"),
    ("command,mean,stddev,median,user,system\n./a,0.5,0.1,0.5,0.4,0.1\n", "hyperfine"),
    ('{"results": [{"command": "./a", "mean": 0.5, "exit_codes": [0]}]}', "hyperfine"),
    ("┃ Statistic ┃ avg ┃ min ┃ max ┃ p99 ┃\n│ Latency (ms) │ 1.5 │ 1 │ 2 │ 2 │\n", "GenAI-Perf"),
    ("Metric,avg,min,max,p99\nRequest Latency (ms),1.5,1.0,2.0,2.0\n", "GenAI-Perf"),
    ("[08/01/2026-10:00:00] [I] GPU Compute Time: min = 1.1 ms, max = 1.3 ms\n", "trtexec"),
    ("=====\n= PERFORMANCE OVERVIEW \n=====\nRequest Throughput (req/sec): 4.5\n", "trtllm-bench"),
    ('"n_gen","avg_ns","stddev_ns","avg_ts"\n"128","1500","12","85.3"\n', "-o md"),
    ('[\n  {\n    "n_gen": 128,\n    "avg_ts": 85.3\n  }\n]', "-o md"),
    ('{"traceEvents": []}', "key_averages"),
]


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="README.md"):
        (path := tmp_path / name).write_text(text)
        return InputFile(name, path)

    return saved


@pytest.mark.parametrize(("text", "remedy"), OUTPUTS)
def test_a_known_tools_output_is_named_with_the_way_on(saved, text, remedy):
    assert remedy in known_kind(saved(text))


def test_vllms_printed_block_is_refused_and_the_table_beside_it_is_not_read():
    result = read(VLLM)
    assert result.runs == []
    assert "--save-result" in result.errors[0]


@pytest.mark.parametrize(
    "more",
    [
        "Profile it with ncu -o report.ncu-rep\n",
        'The Serving Benchmark Result of vLLM, nvprof, hyperfine, trtexec and "traceEvents": no.\n',
        "```\n==PROF== Connected to process 7\n```\n",
        VLLM,
    ],
)
def test_a_table_of_results_is_not_blocked_by_a_mention_or_a_log(saved, more):
    assert known_kind(saved(RESULTS + more)) is None


@pytest.mark.parametrize("frame", ["```\n{}```\n", "Results | below\n{}", "- Run it:\n\n{}"])
@pytest.mark.parametrize("indent", ["", "      "])
def test_a_table_of_results_is_found_in_code_and_in_lists(saved, frame, indent):
    table = "".join(indent + row for row in ("N | ms\n", "--|--\n", "8 | 0.5\n"))
    assert known_kind(saved(frame.format(table) + VLLM)) is None


def test_a_huge_table_is_judged_by_its_start():
    header = "|ms" * 200
    text = header + "\n" + "|-" * 200 + "\n" + ("|1" * 200 + "\n") * 2400
    tracemalloc.start()
    try:
        assert markdown_headers(text) == [header]
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_table_of_settings_does_not_hide_the_log(saved):
    settings = "| Setting | Value |\n|---|---|\n| TP | 2 |\n| vLLM | 0.11.0 |\n\n"
    assert "--save-result" in known_kind(saved(settings + VLLM))


def test_a_log_is_still_named_if_nothing_reads_the_table_beside_it(saved):
    assert "--save-result" in advice_for(saved(RESULTS + VLLM))


def test_a_tools_table_beside_ones_own_says_how_to_import_that(saved):
    assert "a file of its own" in known_kind(saved(RESULTS + NVBENCH))
    assert "a file of its own" not in known_kind(saved(NVBENCH))


def test_a_heading_is_no_files_signature(saved):
    assert known_kind(saved("PAR1,PAR2,time_ms\n1,2,0.5\n", "a.csv")) is None
