"""The sources that are built in."""

from runs.importers.entries import SourceInfo

LOCAL = "local"
SOL_LEADERBOARD = "sol-execbench"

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
            "gpumode-kernelbot",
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
    )
}
