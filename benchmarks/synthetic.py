"""A made-up catalog export of any size, with the real one's proportions. None of it was measured.

Two groups in three have one run and the rest a long tail; about half of the runs bring an
implementation of their own. Operations and projects grow with the square root of the runs.
"""

import hashlib
import json
import random
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import UUID

from runs.compression import zstd
from runs.manifests.manifest import envelope

Json = dict[str, Any]
REAL_RUNS, REAL_OPERATIONS, REAL_PROJECTS = 7857, 449, 615
FAMILIES = ("gemm", "rmsnorm", "moe", "attention", "rope", "sampling", "softmax", "conv")
GPUS = (
    ("B200", "sm_100"),
    ("H200", "sm_90"),
    ("H100", "sm_90"),
    ("A100", "sm_80"),
    ("L4", "sm_89"),
)
SOURCES = ("synthetic-board", "synthetic-traces", "synthetic-lab")
_START = datetime(2025, 1, 1, tzinfo=UTC)


def _digest(manifest: Json) -> str:
    # With only ASCII and integers in a spec, sorted compact JSON is its canonical form.
    hashed = {key: manifest[key] for key in ("apiVersion", "kind", "spec")}
    text = json.dumps(hashed, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def _id(table: int, number: int) -> str:
    return str(UUID(int=table << 96 | number))


def _operation(number: int) -> Json:
    family, hidden = FAMILIES[number % len(FAMILIES)], 128 * (number // len(FAMILIES) + 1)
    tensor = {"shape": ["batch_size", 128], "dtype": "bf16"}
    spec = {
        "family": family,
        "axes": {
            "batch_size": {"role": "variable", "type": "integer"},
            "hidden_size": {"role": "constant", "type": "integer", "value": hidden},
        },
        "inputs": [{"name": name, "tensor": tensor} for name in ("x", "weight", "residual")],
        "outputs": [{"name": "y", "tensor": tensor}],
        "semantics": {"mutation": "none", "determinism": "unspecified"},
    }
    return envelope("OperationSpec", spec, {"name": f"synthetic_{family}_h{hidden}"})


@lru_cache(maxsize=20_000)
def _operation_digest(number: int) -> str:
    return _digest(_operation(number))


def _workload(operation: int, batch: int) -> Json:
    tensor = {"shape": [batch, 128], "dtype": "bf16", "data": {"generator": "random"}}
    spec = {
        "operationSpecDigest": _operation_digest(operation),
        "axes": {"batch_size": batch},
        "tensors": dict.fromkeys(("x", "weight", "residual"), tensor),
        "correctness": {"comparator": "allclose"},
    }
    return envelope("WorkloadCase", spec, {"name": "synthetic-case"})


def _implementation(operation: int, number: int) -> Json:
    spec = {
        "projectRevision": {"version": f"submission-{number}"},
        "operation": {"specDigest": _operation_digest(operation)},
        "callable": {"language": ("python", "cuda", "triton")[number % 3]},
        "support": {"hardwareArchitectures": ["sm_100"], "dtypes": ["bf16"]},
        "source": {"contentDigest": f"sha256:{number:064x}", "fileName": "kernel.py"},
        "licensing": {} if number % 30 else {"declared": "Apache-2.0"},
    }
    return envelope("ImplementationRevision", spec, {"name": f"synthetic-kernel-{number}"})


@lru_cache
def _setup(gpu: int) -> tuple[Json, Json]:
    """A dossier's protocol and environment, and their digests."""
    method = {"timer": "device_events", "primaryStatistic": "mean"}
    protocol = {"harness": {"name": "synthetic harness"}, "measurement": method}
    hardware = {
        "vendor": "nvidia",
        "product": f"NVIDIA {GPUS[gpu][0]}",
        "architecture": GPUS[gpu][1],
    }
    parts = {
        "protocol": envelope("BenchmarkProtocol", protocol, {"name": "synthetic"}),
        "environment": envelope(
            "ExecutionEnvironment", {"hardware": hardware, "software": {}}, {"name": "synthetic"}
        ),
    }
    return parts, {f"{name}Digest": _digest(part) for name, part in parts.items()}


class _Catalog:
    def __init__(self, runs: int, big_group: int) -> None:
        self.runs, self.big_group = runs, big_group
        growth = (runs / REAL_RUNS) ** 0.5
        self.operations, self.projects = int(REAL_OPERATIONS * growth), int(REAL_PROJECTS * growth)

    def groups(self) -> Iterator[tuple[int, int, int, int, int]]:
        """Each group's operation, batch size, GPU, first run and size; the same on every call."""
        dice, first, batches = random.Random(1), 0, [0] * self.operations
        while first < self.runs:
            size = 1 if dice.random() < 2 / 3 else min(int(2 * dice.paretovariate(0.95)), 260)
            size = min(self.big_group if first == 0 and self.big_group else size, self.runs - first)
            operation = int(self.operations * dice.random() ** 2)
            batches[operation] += 1
            yield operation, batches[operation], int(len(GPUS) * dice.random() ** 2), first, size
            first += size

    def kernels(self, operation: int, first: int, size: int) -> list[int]:
        """A small group's kernels are the operation's own few, which run on all of its cases."""
        return (
            list(range(first, first + size))
            if size > 5
            else [self.runs + 5 * operation + n for n in range(size)]
        )

    def implementation_row(self, operation: int, number: int) -> Json:
        project = _id(2, int(self.projects * random.Random(number).random() ** 2))
        manifest = _implementation(operation, number)
        return {"slug": manifest["metadata"]["name"], "projectId": project, "manifest": manifest}

    def write(self, put: Callable[[str, Json], object]) -> None:
        for number, slug in enumerate(SOURCES):
            policy = {"attribution": "Synthetic data for benchmarks. Nothing was measured"}
            put("sources", {"id": _id(1, number), "slug": slug, "name": slug, "policy": policy})
        for number in range(self.projects):
            slug = f"synthetic-project-{number}"
            put(
                "projects",
                {
                    "id": _id(2, number),
                    "slug": slug,
                    "manifest": envelope("SoftwareProject", {"name": slug}, {"name": slug}),
                },
            )
        for number in range(self.operations):
            manifest, tags = (
                _operation(number),
                [f"model:synthetic-{number % (self.operations // 8)}"],
            )
            slug = manifest["metadata"]["name"].replace("_", "-")
            put(
                "operations",
                {"id": _id(3, number), "slug": slug, "tags": tags, "manifest": manifest},
            )
        for operation, batch, *_ in self.groups():
            put("workloads", {"manifest": _workload(operation, batch)})
        for operation in range(self.operations):
            for number in self.kernels(operation, 0, 5):
                put("implementations", self.implementation_row(operation, number))
        for operation, _, _, first, size in self.groups():
            for number in self.kernels(operation, first, size) if size > 5 else ():
                put("implementations", self.implementation_row(operation, number))
        dice = random.Random(2)
        for group in self.groups():
            for row in self.run_rows(dice, *group):
                put("benchmark_runs", row)

    def run_rows(
        self, dice: random.Random, operation: int, batch: int, gpu: int, first: int, size: int
    ) -> Iterator[Json]:
        parts, digests = _setup(gpu)
        workload, source = _digest(_workload(operation, batch)), operation % len(SOURCES)
        for number, kernel in enumerate(self.kernels(operation, first, size), first):
            observed = _START + timedelta(seconds=dice.randrange(50_000_000))
            spec: Json = digests | {
                "implementationDigest": _digest(_implementation(operation, kernel)),
                "workloadDigest": workload,
                "observedAt": observed.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
                "status": "passed" if dice.random() > 0.011 else "runtime_error",
                "sourceNative": {"source": SOURCES[source], "externalId": f"synthetic/{number}"},
            }
            if spec["status"] == "passed":
                mean = int((20_000 + 20 * batch) * dice.lognormvariate(1, 0.4))
                spec["timing"] = {
                    "primaryStatistic": "mean",
                    "samples": 100,
                    "latencyNs": {"mean": mean},
                }
                if number % 4 == 0:
                    spec["measurements"] = [
                        {"metric": "latency", "statistic": "std", "unit": "ns", "value": mean // 50}
                    ]
            run = envelope("BenchmarkRun", spec, {"name": f"synthetic-run-{number}"})
            yield {
                "id": _id(4, number),
                "sourceId": _id(1, source),
                "manifest": {"run": run, **parts},
            }


def write_catalog(path: Path, runs: int, big_group: int) -> None:
    with zstd.open(path, "wt", encoding="utf-8") as text:
        _Catalog(runs, big_group).write(
            lambda table, row: text.write(json.dumps({"table": table, "row": row}) + "\n")
        )
