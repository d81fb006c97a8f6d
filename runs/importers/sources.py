"""The sources that are built in."""

from collections.abc import Mapping
from typing import Any

from runs.importers.entries import SourceInfo, origin_key
from runs.policy import measuring

LOCAL = "local"
SOL_LEADERBOARD = "sol-execbench"
KERNELBOT = "gpumode-kernelbot"
# What a user saved of their own submission, which the dataset does not vouch for.
KERNELBOT_CLIENT = "popcorn"
# A tool is a source only in that it wrote the file. Anyone may have run it, so its name
# vouches for nothing.
TOOL = "tool"


def _tool(slug: str, name: str, repository: str = "") -> SourceInfo:
    url = f"https://github.com/{repository}" if repository else ""
    attribution = f"Measured with {name}, as reported by whoever supplied the file"
    return SourceInfo(slug, name, TOOL, url, attribution=attribution if url else "")


BUILT_IN = {
    source.slug: source
    for source in (
        SourceInfo(LOCAL, "Local import", "local"),
        SourceInfo(
            SOL_LEADERBOARD,
            "NVIDIA SOL-ExecBench",
            "leaderboard",
            "https://research.nvidia.com/benchmarks/sol-execbench",
            attribution="Results from NVIDIA's SOL-ExecBench leaderboard",
        ),
        SourceInfo(
            KERNELBOT,
            "GPU MODE KernelBot",
            "leaderboard",
            "https://huggingface.co/datasets/GPUMODE/kernelbot-data",
            license="June 9 Researcher Reciprocity License v1.0",
            attribution="GPU Mode and the KernelBot dataset",
        ),
        SourceInfo(
            "flashinfer-bench",
            "FlashInfer-Bench",
            "benchmark",
            "https://huggingface.co/datasets/flashinfer-ai/flashinfer-trace",
            license="Apache-2.0",
            attribution="FlashInfer-Bench (flashinfer-ai/flashinfer-trace)",
        ),
        SourceInfo(
            measuring.SOURCE,
            measuring.HARNESS,
            TOOL,
            attribution=f"Measured with {measuring.HARNESS}, by whoever supplied the file",
        ),
        _tool("sol-execbench-harness", "SOL-ExecBench harness", "NVIDIA/SOL-ExecBench"),
        _tool("nvbench", "NVBench", "NVIDIA/nvbench"),
        _tool("google-benchmark", "Google Benchmark", "google/benchmark"),
        _tool("pytest-benchmark", "pytest-benchmark", "ionelmc/pytest-benchmark"),
        _tool("liger-kernel", "Liger-Kernel benchmarks", "linkedin/Liger-Kernel"),
        _tool("kernelbench", "KernelBench", "ScalingIntelligence/KernelBench"),
        _tool("cutlass-profiler", "CUTLASS profiler", "NVIDIA/cutlass"),
        _tool("nsight-compute", "Nsight Compute"),
        _tool("nsight-systems", "Nsight Systems"),
        _tool("rocprof", "rocprof", "ROCm/rocprofiler-sdk"),
        _tool("torch-profiler", "PyTorch profiler", "pytorch/pytorch"),
        _tool("hipblaslt-bench", "hipblaslt-bench", "ROCm/hipBLASLt"),
        _tool(KERNELBOT_CLIENT, "GPU MODE popcorn", "gpu-mode/popcorn-cli"),
        _tool("triton-perf-report", "Triton perf_report", "triton-lang/triton"),
        _tool("vllm-bench", "vLLM serving benchmark", "vllm-project/vllm"),
        _tool("sglang-bench", "SGLang serving benchmark", "sgl-project/sglang"),
        _tool("results-table", "Results table"),
    )
}


def submission_origin(run_spec: Mapping[str, Any]) -> str:
    """A leaderboard run is known by its id and time, which a disqualification leaves alone."""
    native = run_spec.get("sourceNative", {})
    if native.get("source") != SOL_LEADERBOARD or "externalId" not in native:
        return ""
    unnamed = {**run_spec, "sourceNative": {"source": SOL_LEADERBOARD}}
    return origin_key(unnamed, None, native["externalId"], {})
