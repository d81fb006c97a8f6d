"""Whether a problem can be fetched and a run reproduced, and otherwise what is missing."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from runs.policy.tensors import INDEX_DTYPES
from runs.policy.workloads import UNKNOWN, sizes

Spec = Mapping[str, Any]

FLASHINFER_DATA = "https://huggingface.co/datasets/flashinfer-ai/flashinfer-trace"
_STEP = r"\w[\w.+-]*"
_SOLUTION = re.compile(
    rf"{re.escape(FLASHINFER_DATA)}/blob/(?P<commit>[0-9a-f]{{7,64}})"
    rf"/solutions/{_STEP}/(?P<problem>{_STEP}/{_STEP})/{_STEP}\.json",
    re.ASCII,
)
_DEFINITIONS = re.compile(rf"{re.escape(FLASHINFER_DATA)}/blob/[0-9a-f]{{7,64}}/definitions")
_KERNELBOT_TASK = re.compile(
    rf"https://github\.com/gpu-mode/reference-kernels/blob(?:/{_STEP})+/task\.yml", re.ASCII
)
_KERNELBOT_DATA = "https://huggingface.co/datasets/GPUMODE/kernelbot-data"
_SOL_SITE = "https://research.nvidia.com/benchmarks/sol-execbench"
# As the trace formats name the languages whose code is imported as Python.
PYTHON_LANGUAGES = {"python", "pytorch", "triton", "cute_dsl", "cutile", "cudnn_frontend"}


class Link(NamedTuple):
    label: str
    url: str
    # False for an address that only a manifest vouches for.
    is_known: bool = True


# By the source of their runs.
HARNESSES = {
    "flashinfer-bench": Link(
        "FlashInfer-Bench’s harness", "https://github.com/flashinfer-ai/flashinfer-bench"
    ),
    "sol-execbench-harness": Link(
        "SOL-ExecBench’s harness", "https://github.com/NVIDIA/SOL-ExecBench"
    ),
}


class TraceFiles(NamedTuple):
    """The pages of a FlashInfer-Bench solution and of its problem's files, at one commit."""

    solution: str
    definition: str
    workloads: str

    @property
    def problem_links(self) -> list[Link]:
        return [Link("Definition", self.definition), Link("Workloads", self.workloads)]


def trace_files(refs: Iterable[str]) -> TraceFiles | None:
    """From an implementation's `sourceRefs`. Only that one data set is known."""
    for ref in refs:
        match = _SOLUTION.fullmatch(ref)
        if match:
            root, problem = f"{FLASHINFER_DATA}/blob/{match['commit']}", match["problem"]
            return TraceFiles(
                ref, f"{root}/definitions/{problem}.json", f"{root}/workloads/{problem}.jsonl"
            )
    return None


def raw_address(page: str) -> str:
    """Of a file in `TraceFiles`."""
    return page.replace("/blob/", "/resolve/", 1)


def ref_links(part: str, refs: Iterable[str]) -> list[Link]:
    """Anyone may write a manifest, so an address is described only if it is a known one."""
    links = []
    for ref in refs:
        label = _known_as(ref)
        links.append(Link(label or f"Named by the {part}", ref, is_known=bool(label)))
    return links


def _known_as(ref: str) -> str:
    if _SOLUTION.fullmatch(ref):
        return "Solution"
    if _DEFINITIONS.fullmatch(ref):
        return "FlashInfer-Bench’s definitions"
    if _KERNELBOT_TASK.fullmatch(ref):
        return "KernelBot’s task.yml, on a moving branch"
    if ref == _KERNELBOT_DATA:
        return "KernelBot’s data set"
    return "SOL-ExecBench’s problems" if ref == f"{_SOL_SITE}/api/kernels" else ""


def problem_missing(refs: Iterable[str], *, can_be_had: bool, is_private: bool) -> list[str]:
    """`refs` are the operation's. `is_private` says that a text came, and is not public."""
    if can_be_had:
        return []
    if is_private:
        return [
            "The problem’s reference is not public here: it came with no licence, or is hidden."
        ]
    for ref in refs:
        if _KERNELBOT_TASK.fullmatch(ref):
            return [
                "The problem’s reference is not held here. KernelBot keeps it beside its "
                "task.yml, on a branch that may have changed since."
            ]
        if _DEFINITIONS.fullmatch(ref):
            return [
                "The problem’s reference is not held here. It is among FlashInfer-Bench’s "
                "definitions."
            ]
        if ref.startswith(f"{_SOL_SITE}/"):
            return [
                "The problem’s reference is not held here. SOL-ExecBench keeps its problems in a "
                "data set of their own."
            ]
    return ["The problem’s reference is not held here."]


def code_missing(
    implementation: Spec, refs: Iterable[str], *, place: str, is_sol: bool, harness: str
) -> list[str]:
    """`place` is the code's, as `availability` gives it. `refs` are the implementation's."""
    refs = list(refs)
    if place != "here" and not trace_files(refs):
        return [_where_code_is(implementation, refs, place, is_sol)]
    language = implementation["callable"]["language"]
    if language == UNKNOWN:
        return ["The code’s language is not stated."]
    if language not in PYTHON_LANGUAGES:
        return [
            f"The code is in {language}, and only Python and Triton can be run this way. "
            f"Build and run it with the source’s own harness{f', {harness}' if harness else ''}."
        ]
    if not implementation["callable"].get("symbol"):
        return ["The code names no function to call."]
    return []


def _where_code_is(implementation: Spec, refs: list[str], place: str, is_sol: bool) -> str:
    submission = re.fullmatch(
        r"submission-([0-9]+)", implementation["projectRevision"].get("version", "")
    )
    if submission and _KERNELBOT_DATA in refs:
        return (
            f"The code is not held here. It is submission {submission[1]} in KernelBot’s data set."
        )
    if place == "none" and is_sol:
        return "SOL-ExecBench publishes no code of its submissions."
    return {
        "none": "No code was published with it.",
        "digest": "The code is known only by its digest.",
        "withheld": "The code is not public here: it came with no licence, or is hidden.",
    }.get(place, "The code is not held here, and cannot be fetched and checked from where it is.")


def inputs_missing(workload: Spec, *, has_workloads_file: bool) -> list[str]:
    if "cases" in workload:
        return ["Its result is one figure for a suite of cases, and only one case can be run."]
    recorded, indices = [], []
    for name, tensor in workload["tensors"].items():
        # A KernelBench problem makes its own inputs, so its cases name no generator.
        generator = tensor.get("data", {}).get("generator")
        if generator == "safetensors" and not has_workloads_file:
            recorded.append(name)
        elif generator == "random" and tensor["dtype"] in INDEX_DTYPES:
            indices.append(name)
    missing = []
    if recorded:
        missing.append(f"The files of its recorded inputs are not known: {', '.join(recorded)}.")
    if indices:
        missing.append(f"Nothing says how to make its integer inputs: {', '.join(indices)}.")
    return missing


def reproduce_command(run_hex: str, server: str) -> str:
    return shlex.join(["kernelindex", "reproduce", run_hex[:12], "--server", server])


def fetch_command(slug: str, server: str) -> str:
    return shlex.join(["kernelindex", "fetch", slug, "--server", server])


def measure_command(slug: str, server: str, operation: Spec, case_axes: Mapping[str, int]) -> str:
    """For the folder that `fetch_command` writes. Without `case_axes` it measures every case."""
    command = shlex.join(
        ["kernelindex", "measure", slug, f"{slug}/candidate.py", "--server", server]
    )
    variable = [name for name, axis in operation["axes"].items() if axis["role"] == "variable"]
    chosen = [f"{name}={size}" for name, size in sizes(case_axes).items() if name in variable]
    # An axis's name is a token, which holds nothing that a shell would read.
    return f'{command} --axes "{" ".join(chosen)}"' if chosen else command
