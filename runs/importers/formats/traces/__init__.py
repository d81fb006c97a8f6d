"""SOL-ExecBench and FlashInfer-Bench traces, with their definitions, workloads and solutions."""

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.traces.reader import read
from runs.importers.results.nodes import json_with_keys

_SHAPES = (
    ("definition", "workload"),
    ("name", "axes", "inputs", "outputs"),
    ("uuid", "axes", "inputs"),
    ("definition", "spec", "sources"),
)


def recognises(file: InputFile) -> bool:
    return any(json_with_keys(file, *keys) for keys in _SHAPES)


FORMAT = Format(
    "traces",
    "SOL-ExecBench or FlashInfer-Bench traces, definitions, workloads and solutions",
    recognises,
    read,
    ("gpu", "harness", "project", "license"),
)
