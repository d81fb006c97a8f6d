"""A real file that release 0.1.0 read correctly gives the same runs for good."""

import hashlib

import pytest

from runs.tests.importers.tool_files import read_inputs

# Of the runs' sorted digests, as that release gave them.
FINGERPRINTS = {
    "results/cutlass-profiler/unverified-splitk.gemm.csv": "982dbc7b9f9f",
    "results/cutlass-profiler/verified.gemm.csv": "4e24220a5738",
    "results/flashinfer-bench/a800-compile-errors.jsonl": "e2696c747246",
    "results/flashinfer-bench/a800-runtime-errors.jsonl": "d7dfe3ddf2d5",
    "results/flashinfer-bench/a800-gemm_n128_k2048": "317dbbe289fe",
    "results/flashinfer-bench/b200-fused_add_rmsnorm_h2048": "be9efdf9e188",
    "results/flashinfer-bench/h200-2025-layout-infinity.jsonl": "b90a0614f2e1",
    "results/google-benchmark/gpu-latency-with-aggregates.json": "c8eedc286420",
    "results/google-benchmark/gpu-segmented-reduction.json": "590ddada31aa",
    "results/google-benchmark/gpu-suite-with-error.json": "451704f36cfb",
    "results/google-benchmark/handwritten-test1_run1.json": "b0cac68f15eb",
    "results/kernelbench/baseline-a6000-with-nulls.json": "9340205a6c7f",
    "results/kernelbench/baseline-h100-compile.json": "adf2ee145607",
    "results/kernelbench/baseline-h100-eager.json": "b6a703ab9a1a",
    "results/kernelbench/baseline-mixed-h100-h200.json": "28acd1a0f170",
    "results/kernelbench/eval_results-deepseek-level1.json": "b54a66bf3351",
    "results/kernelbench/eval_results-gemma-level2.json": "8799c27f2b00",
    "results/liger/all_benchmark_data.csv": "29f9174925d1",
    "results/liger/all_benchmark_data_cutedsl.csv": "a2e71135215e",
    "results/nvbench/axes-v1.json": "e70d92f755f2",
    "results/nvbench/skip-2021-layout.json": "e554da886482",
    "results/pytest-benchmark/qulacs-cpu-and-cuda.json": "1c0fdd56e853",
    "results/sol-harness": "5823b78daa3c",
    "results/sol-leaderboard": "06b1501166a5",
    "results/triton-perf-report/cross-entropy-fwd-speed-benchmark.csv": "f4281d622d6f",
    "results/triton-perf-report/rmsnorm-fwd-speed-benchmark.csv": "dcff49f0c2d2",
    "results/triton-perf-report/rmsnorm-full-memory-benchmark.csv": "77cfc6301ea3",
    "more-results/kernelbench-pair/eval_results.json": "affb98eca9d5",
    "more-results/kernelbench-pair/baseline_time_torch.json": "fe14c219299a",
    "more-results/kernelbench-false-pair/eval_results.json": "56ff3c15aa14",
}


@pytest.mark.corpus
@pytest.mark.parametrize(("path", "fingerprint"), FINGERPRINTS.items())
def test_digests_are_the_releases(corpus, path, fingerprint):
    digests = " ".join(sorted(read_inputs([corpus / path]).digests))
    assert hashlib.sha256(digests.encode()).hexdigest()[:12] == fingerprint
