import json

import pytest

from runs.tests.importers.helpers import changed, json_lines
from runs.tests.importers.printed_files import (
    CASES,
    CUTLASS_CONSOLE,
    HIPBLASLT,
    KERNELBOT,
    KERNELBOT_ROW,
    NVBENCH_CSV,
    POPCORN_CASES,
    hipblaslt,
    popcorn,
)
from runs.tests.importers.tool_files import CUTLASS, FACTS, read, read_inputs

BOARDS = {"rows": [{"row": {"id": 3, "name": "scale", "deadline": None, "gpu_types": ["MI300"]}}]}


def test_hipblaslt_solutions_rank_together_on_the_target_device():
    result = read(HIPBLASLT)
    assert result.values == [12_500, 9750, None]
    assert result.skipped == {"winner, which repeats a result": 1}
    assert len({run.manifest.spec["workloadDigest"] for run in result.runs}) == 1
    assert result.part("workload")["axes"] == {"m": 64, "n": 128, "k": 32, "batch_count": 1}
    assert result.part("environment")["hardware"]["product"] == "AMD Instinct MI300X"
    symbol = result.part("implementation", 1)["callable"]["symbol"]
    assert symbol == "hipBLASLt::hipBLASLt solution 701"


@pytest.mark.parametrize(
    "other", [hipblaslt(0, 5, lda=48), hipblaslt(0, 5).replace("type,1,1", "type,0,1")]
)
def test_hipblaslt_padding_and_flushing_keep_runs_apart(other):
    assert len(read(hipblaslt(0, 5) + other).groups) == 2


def test_hipblaslt_output_that_breaks_off_is_an_error():
    assert "no line of values" in read(hipblaslt(0, 5).splitlines()[0]).errors[0]


def test_nvbench_csv_takes_each_noise_and_count_from_its_own_time():
    result = read(NVBENCH_CSV)
    assert [(p.value, p.sample_count) for p in result.primaries] == [(20_000, 100), (40_000, 50)]
    assert result.primaries[0].interval == pytest.approx((19_801.6, 20_198.4), abs=0.1)
    assert result.part("workload")["axes"] == {"size": 64}
    assert result.runs[1].manifest.title.endswith("Fill (type=fp32)")


def test_cutlass_prints_what_its_csv_holds():
    assert read(CUTLASS_CONSOLE).digests == read(CUTLASS).digests[:1]
    assert read(f"{CUTLASS_CONSOLE}\nCSV Results:\n\n{CUTLASS}").digests == read(CUTLASS).digests
    assert "must be a number" in read(CUTLASS_CONSOLE.partition("5  ms")[0]).errors[0]


def test_kernelbot_rows_give_each_case_and_no_host():
    result = read(KERNELBOT, BOARDS)
    assert result.values == [12_500, None]
    assert result.runs[0].manifest.title.startswith("submission 12 · Scale (dist=normal)")
    assert result.runs[0].manifest.spec["sourceNative"]["externalId"] == "submission/12"
    assert "private-" not in str((result.specs, result.artifacts))
    assert result.digests == read(json_lines([KERNELBOT_ROW])).digests


def test_kernelbot_code_that_was_cut_is_not_kept():
    def kinds(page):
        return {artifact.kind for artifact in read(page).artifacts}

    cut = changed(KERNELBOT, {("rows", 0, "truncated_cells"): ["code"]})
    assert kinds(KERNELBOT) - kinds(cut) == {"source"}


@pytest.mark.parametrize(
    ("runner", "product", "count"),
    [
        ("H100", "NVIDIA H100", None),
        ("MI300x8", "AMD Instinct MI300X", 8),
        ("NVIDIA", "NVIDIA B200", None),
    ],
)
def test_a_flat_row_is_a_score_on_a_fleet(runner, product, count):
    row = {"submission_id": 1, "leaderboard_id": 3, "problem_name": "scale", "score": 0.25}
    row |= {"passed": True, "mode": "leaderboard", "runner": runner}
    result = read([row, row | {"mode": "test"}])
    assert (result.values, result.primaries[0].unit) == ([0.25], "s")
    hardware = result.part("environment")["hardware"]
    assert (hardware["product"], hardware.get("count")) == (product, count)
    assert hardware["formFactor"] == f"runner:{runner}"


def test_a_runners_result_needs_its_problem():
    run = {"passed": True, "exit_code": 0, "result": KERNELBOT_ROW["run_result"]}
    report = {"system": KERNELBOT_ROW["run_system_info"], "runs": {"benchmark": {"run": run}}}
    assert "operation" in read(report).errors[0]
    assert read(report, facts=FACTS | {"operation": "scale"}).values == [12_500, None]


def test_popcorn_gives_cases_and_the_public_score():
    result = read(popcorn(), facts={})
    assert result.values == [75_100, None, 3_780_000, 0.001]
    assert result.runs[0].manifest.spec["timing"]["latencyNs"]["maximum"] == 1_200_000
    assert result.artifacts[0].content.endswith("failed testing:\nmismatch found")
    assert result.part("environment")["hardware"]["product"] == "NVIDIA B200"
    assert "secret" in read(popcorn(secret_passed=False)).runs[-1].details.suspicious


def test_pasted_popcorn_needs_facts_and_one_submission_a_file():
    assert "operation" in read(POPCORN_CASES).errors[0]
    assert read(POPCORN_CASES, facts=FACTS | {"operation": "scale"}).values[0] == 75_100
    assert "each submission apart" in read(f"{popcorn()}\n{popcorn()}").errors[0]
    unfinished = json.loads(popcorn().removeprefix(POPCORN_CASES)) | {"done": False}
    assert read(unfinished).skipped == {"submission that was not timed": 1}


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("path", "runs", "first", "samples"),
    [
        ("nsight-compute/softmax-details.csv", 2, [31_520, 25_728], 1),
        ("nsight-systems/cuda_gpu_kern_sum.csv", 3, [18_929], 15_731),
        ("nvbench-csv/array-add.csv", 14, [6830], 73_210),
        ("cutlass-console/conv2d.txt", 19, [1_293_780], None),
        ("rocprofv3/2024_kernel_trace.csv", 3, [115_711], 4),
        ("rocprofv3/jacobi_kernel_stats.csv", 5, [517_647], 1000),
        ("hipblaslt-bench/validated.txt", 1, [10_400], None),
        ("hipblaslt-bench/mi350x.txt", 1, [1_496_040], None),
        ("kernelbot-dataset", 6, [79_544], 100),
        ("popcorn/benchmark.txt", 15, [113_000, 110_000, 75_100], None),
        ("popcorn/leaderboard.txt", 1, [0.0019501559313196228], None),
    ],
)
def test_real_files(corpus, path, runs, first, samples):
    result = read_inputs([corpus / "more-results" / path])
    assert (len(result.digests), result.values[: len(first)]) == (runs, first)
    assert result.primaries[0].sample_count == samples


@pytest.mark.corpus
def test_a_real_traces_first_dispatch_is_its_kernels_fastest(corpus):
    result = read_inputs([corpus / "more-results/rocprofv3/2024_kernel_trace.csv"])
    assert result.runs[0].manifest.spec["timing"]["latencyNs"]["minimum"] == 48_744


@pytest.mark.corpus
def test_real_cutlass_blocks_equal_the_csv_below_them(corpus):
    text = (corpus / "more-results/cutlass-console/conv2d.txt").read_text()
    blocks, _, table = text.partition("CSV Results:")
    assert read(blocks).digests == read(table).digests


def test_hipblaslt_keeps_tf32_apart_from_full_fp32():
    text = (CASES / "hipblaslt-tf32.txt").read_text()
    result = read(text)
    assert result.values == [2_443_360]
    assert "compute_type=xf32, dtype=fp32" in result.runs[0].manifest.title
    assert result.groups != read(text.replace("xf32_r", "f32_r")).groups
