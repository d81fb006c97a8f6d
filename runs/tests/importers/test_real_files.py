"""Files that the tools themselves wrote, with the figures that their owners report."""

import re

import pytest
from django.core.management import call_command

from runs.importers.archives import zstd
from runs.models import Import, Run
from runs.tests.admin import curating
from runs.tests.importers.tool_files import FACTS, read, read_inputs

pytestmark = pytest.mark.corpus

# The path, its passed, failed and skipped rows, and a time in nanoseconds that it must hold.
FILES = [
    ("cutlass-profiler/unverified-splitk.gemm.csv", 1200, 10, 0, 618_233),
    ("cutlass-profiler/verified.gemm.csv", 1200, 10, 0, 133_414),
    ("flashinfer-bench/a800-compile-errors.jsonl", 0, 10, 0, None),
    ("flashinfer-bench/a800-runtime-errors.jsonl", 0, 23, 0, None),
    ("flashinfer-bench/a800-gemm_n128_k2048", 22, 3, 0, 92_160),
    ("flashinfer-bench/b200-fused_add_rmsnorm_h2048", 5, 0, 0, 13_379),
    ("flashinfer-bench/h200-2025-layout-infinity.jsonl", 72, 14, 0, 53_792),
    ("google-benchmark/gpu-latency-with-aggregates.json", 31, 0, 93, 217_843),
    ("google-benchmark/gpu-segmented-reduction.json", 313, 0, 0, 30_239),
    ("google-benchmark/gpu-suite-with-error.json", 3864, 1, 0, 18_807),
    ("google-benchmark/handwritten-test1_run1.json", 14, 0, 2, 10),
    ("kernelbench/baseline-a6000-with-nulls.json", 108, 0, 142, 872_000),
    ("kernelbench/baseline-h100-compile.json", 250, 0, 0, 2_670_000),
    ("kernelbench/baseline-h100-eager.json", 250, 0, 0, 2_660_000),
    ("kernelbench/baseline-mixed-h100-h200.json", 100, 0, 0, 2_660_000),
    ("kernelbench/eval_results-deepseek-level1.json", 24, 30, 0, 21_800_000),
    ("kernelbench/eval_results-gemma-level2.json", 18, 77, 0, 9_010_000),
    ("liger/all_benchmark_data.csv", 2448, 0, 0, 532_416),
    ("liger/all_benchmark_data_cutedsl.csv", 165, 0, 0, 238_160),
    ("nvbench/axes-v1.json", 88, 0, 38, 1_003_472),
    ("nvbench/skip-2021-layout.json", 40, 0, 30, 4411),
    ("pytest-benchmark/qulacs-cpu-and-cuda.json", 154, 0, 0, 1_230_398_144),
    ("sol-harness", 3, 0, 0, 36_288),
    ("sol-leaderboard", 2, 0, 2, 50_546),
    ("triton-perf-report/cross-entropy-fwd-speed-benchmark.csv", 12, 0, 0, 600_000),
    ("triton-perf-report/rmsnorm-fwd-speed-benchmark.csv", 12, 0, 0, 15_520),
]


@pytest.mark.parametrize(("path", "passed", "failed", "skipped", "time"), FILES)
def test_every_row_is_accounted_for(corpus, path, passed, failed, skipped, time):
    result = read_inputs([corpus / "results" / path])
    assert result.errors == []
    assert (result.statuses["passed"], result.values.count(None)) == (passed, failed)
    assert len({run.details.origin for run in result.runs}) == passed + failed
    assert sum(result.skipped.values()) == skipped
    assert time in result.values


def test_the_leaderboard_has_the_public_digests(corpus):
    result = read_inputs([corpus / "results/sol-leaderboard"])
    assert [digest[7:23] for digest in result.digests] == ["d73447f0fb6dace0", "22f060b759d61f44"]
    assert {"2bef7b0c188a44c3", "40b67b78664f3dac"} <= {digest[7:23] for digest in result.specs}


@pytest.mark.django_db
def test_a_trace_joins_the_public_group(corpus):
    call_command("ingest", str(corpus / "results/flashinfer-bench/b200-fused_add_rmsnorm_h2048"))
    group = Run.objects.get(value=7667).group
    digests = group.operation.digest[7:23], group.workload.digest[7:23], group.hex[:16]
    assert digests == ("b28db409e15dc71e", "da6158f061b76f71", "78598469f9a31306")


def test_a_trace_has_the_origin_of_its_copy_in_the_catalog(corpus):
    name = "fused_add_rmsnorm_h2048"
    alone = read_inputs([corpus / f"results/flashinfer-bench/b200-{name}/trace-baseline.jsonl"])
    wanted = re.compile(rf'{name}|flashinfer_wrapper_74a870|^\W+table\W+(sources|projects)"')
    with zstd.open(corpus / "catalog/catalog.jsonl.zst", "rt", encoding="utf-8") as export:
        catalog = read("".join(filter(wanted.search, export)))
    assert alone.runs[0].details.origin in {run.details.origin for run in catalog.runs}


@pytest.mark.django_db
def test_admin_asks_for_facts_and_publishes(corpus, admin_client):
    path = corpus / "results/triton-perf-report/rmsnorm-full-memory-benchmark.csv"
    batch = curating.previewed(admin_client, (path.name, path.read_bytes()))
    assert set(batch.preview["missing_facts"]) == {"gpu", "observed_at", "unit"}
    facts = {f"fact_{name}": value for name, value in (FACTS | {"unit": "MB"}).items()}
    curating.decide(admin_client, batch, "preview", **facts)
    curating.decide(admin_client, batch, "publish", **facts)
    assert batch.state == Import.State.PUBLISHED
    assert Run.objects.filter(value=36.023926, unit="mb").count() == 1
