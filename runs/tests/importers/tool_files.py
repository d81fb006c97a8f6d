"""A small fictional file of each tool, and a way to read it."""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from runs.actions.ingest import ingest
from runs.importers.bundle import ARTIFACTS, BOUNDS
from runs.importers.options import ReadOptions
from runs.importers.reading import Input, read_bundle
from runs.manifests import kinds
from runs.policy.groups import GroupIdentity
from runs.policy.primary import primary_of
from runs.tests.importers import printed_files
from runs.tests.importers.helpers import changed

CASES = printed_files.CASES
FACTS = {"gpu": "B200", "observed_at": "2026-08-01", "unit": "ms", "level": "1"}

DEFINITION = {
    "name": "scale_rows",
    "op_type": "elementwise",
    "tags": ["model:Tiny-1.5B"],
    "axes": {
        "M": {"type": "var"},
        "N": {"type": "const", "value": 64},
        "half": {"type": "expr", "expression": "N // 2"},
    },
    "inputs": {
        "X": {"shape": ["M", "half"], "dtype": "bfloat16"},
        "alpha": {"shape": None, "dtype": "float32"},
    },
    "outputs": {"Y": {"shape": ["M", "32"], "dtype": "bfloat16"}},
    "reference": "def run(X, alpha): return X * alpha\n",
}
SOLUTION = {
    "name": "scale_triton",
    "definition": "scale_rows",
    "author": "acme",
    "spec": {"language": "triton", "target_hardware": ["B200"], "entry_point": "main.py::run"},
    "sources": [{"path": "main.py", "content": "def run(x, alpha):\n    return x * alpha\n"}],
}
TRACE = {
    "definition": "scale_rows",
    "solution": "scale_triton",
    "workload": {
        "uuid": "w1",
        "axes": {"M": 8},
        "inputs": {"X": {"type": "random"}, "alpha": {"type": "scalar", "value": 0.5}},
    },
    "evaluation": {
        "status": "PASSED",
        "environment": {"hardware": "NVIDIA_B200", "libs": {"torch": "2.9", "cuda": "13.0"}},
        "timestamp": "2026-03-01T10:00:00.123999",
        "log": "built in /home/someone/work",
        "correctness": {"max_absolute_error": 0.001, "max_relative_error": "Infinity"},
        "performance": {"latency_ms": 0.0061234, "reference_latency_ms": 0.0, "speedup_factor": 0},
    },
}
KERNEL = {
    "data": {
        **DEFINITION,
        "id": 9,
        "baseline_latency_ms": 0.002,
        "workloads": [{"axes": {"M": 8, "N": 64}, "baseline_latency_ms": 0.009, "sol_ms": 0.002}],
    }
}
SUBMISSION = {
    "id": 41,
    "username": "acme",
    "kernel_id": 9,
    "kernel_name": "scale_rows",
    "status": "COMPLETED",
    "is_correct": True,
    "is_disqualified": False,
    "sol_score": 0.6,
    "latency_ms": 0.0065,
    "gpu_type": "B200",
    "evaluation_stack_version": "v1.1",
    "finished_at": "2026-03-01T10:00:00.500",
    "error_log": None,
}


def submissions(*changes):
    return {"data": {"submissions": [SUBMISSION | each for each in changes or [{}]]}}


def trace(**changes):
    return changed(TRACE, {path.replace("__", "."): new for path, new in changes.items()})


def _summary(tag, value):
    return {"tag": tag, "data": [{"name": "value", "type": "float64", "value": value}]}


NVBENCH = {
    "devices": [{"id": 0, "name": "NVIDIA L4", "sm_version": 890}],
    "benchmarks": [
        {
            "name": "copy",
            "states": [
                {
                    "device": 0,
                    "axis_values": [{"name": "Size", "type": "int64", "value": "64"}],
                    "summaries": [
                        _summary("nv/cold/sample_size", "100"),
                        _summary("nv/cold/time/gpu/mean", "2e-05"),
                        _summary("nv/cold/time/gpu/stdev/relative", "0.05"),
                        _summary("nv/batch/time/gpu/mean", "1e-05"),
                    ],
                    "is_skipped": False,
                },
                {"device": 0, "summaries": None, "is_skipped": True, "skip_reason": "Too small."},
            ],
        }
    ],
}


def google(*rows):
    usual = {"name": "BM_copy/8/threads:2/min_time:0.1", "iterations": 10, "time_unit": "us"}
    context = {"date": "2026-03-01T12:00:00+02:00", "num_cpus": 8, "mhz_per_cpu": 3000}
    return {"context": context, "benchmarks": [usual | row for row in rows]}


GOOGLE = google({"real_time": 10.0}, {"real_time": 14.0})
PYTEST = {
    "machine_info": {"node": "private-host", "system": "Linux", "cpu": {"brand_raw": "AMD EPYC"}},
    "commit_info": {"id": "ab" * 20, "dirty": False, "project": "acme"},
    "benchmarks": [
        {
            "group": "copy",
            "name": "test_copy[fast-8]",
            "fullname": "bench/test_copy.py::test_copy[fast-8]",
            "params": {"impl": "fast", "n": 8},
            "extra_info": {},
            "stats": {"median": 2e-05, "mean": 2.1e-05, "stddev": 1e-06, "rounds": 50},
        }
    ],
    "datetime": "2026-03-01T10:00:00",
    "version": "5.0.0",
}
_STATS = {"mean": 2.5, "std": 0.1, "num_trials": 100, "hardware": "NVIDIA L40S"}
BASELINE = {"level1": {"3_Batched_matmul_.py": _STATS, "4_Other.py": None}}
RECORD = {
    "sample_id": 0,
    "compiled": True,
    "correctness": True,
    "metadata": {"hardware": "NVIDIA L40S"},
    "runtime": 2.5,
    "runtime_stats": _STATS,
}
LIGER = (
    "kernel_name,kernel_provider,kernel_operation_mode,metric_name,metric_unit,x_name,x_label,"
    "x_value,y_value_50,y_value_20,y_value_80,extra_benchmark_config_str,gpu_name,timestamp,"
    "liger_version\n"
    'rope,liger,forward,speed,ms,T,length,1024,0.25,0.24,0.26,"{""B"": 8, ""dtype"": '
    '""torch.bfloat16""}",NVIDIA B200,2026-03-21 15:30:00,0.8.0\n'
    'rope,torch,full,memory,MB,T,length,1024,1.125,1.125,1.125,"{""B"": 8}",NVIDIA B200,'
    "2026-03-04 15:30:00,0.8.0\n"
)
CUTLASS = (
    "tag,Problem,Provider,OperationKind,Operation,Disposition,Status,m,n,k,A,alpha,"
    "split_k_slices,cta_m,Bytes,Runtime,GB/s,GFLOPs\n"
    "x,1,CUTLASS,gemm,tile_a,passed,success,64,64,64,f16:row,1,1,32,4096,0.0125,10.5,41.9\n"
    "x,1,CUTLASS,gemm,tile_b,not_verified,success,64,64,64,f16:row,1,1,64,4096,0.0115,11.4,45.6\n"
    "x,1,CUTLASS,gemm,tile_c,failed,internal,64,64,64,f16:row,1,1,128,4096,0,,\n"
    "x,1,CUTLASS,gemm,tile_d,not_supported,not_supported,64,64,64,f16:row,1,1,256,4096,0,,\n"
)
TABLE = (
    "operation,implementation,n,gpu,date,value,unit,statistic,std,samples,status\n"
    "rmsnorm,fusé,1024,H100 SXM,2026-03-21,41.5,µs,mean,0.4,100,passed\n"
    "rmsnorm,plain,1024,H100 SXM,2026-03-04,1.125,ms,mean,,,\n"
    "rmsnorm,broken,1024,H100 SXM,2026-03-21,,,mean,,,compile error\n"
)
TRITON = "N,Triton,Torch\n1024.000000,0.015520,1.125000\n2048.000000,0.018750,0.137000\n"

JSON_FILES = {
    "sol-leaderboard": [KERNEL, submissions()],
    "traces": [DEFINITION, SOLUTION, TRACE],
    "nvbench": NVBENCH,
    "google-benchmark": GOOGLE,
    "pytest-benchmark": PYTEST,
    "kernelbot": printed_files.KERNELBOT,
    "kernelbench": BASELINE,
    "kernelbench evaluation": {"3": [RECORD]},
}
CSV_FILES = {"liger": LIGER, "cutlass": CUTLASS, "table": TABLE, "triton": TRITON}

PRINTED_FILES = printed_files.BY_FORMAT


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def _saved(contents, folder):
    inputs = []
    for number, content in enumerate(contents):
        (path := Path(folder) / str(number)).write_bytes(as_bytes(content))
        inputs.append(Input(path, "input" + "+" * number))
    return inputs


class Read(NamedTuple):
    runs: list
    specs: dict
    errors: list
    skipped: dict
    warnings: list
    formats: set
    artifacts: list
    bounds: list
    tables: list

    @property
    def guesses(self):
        return [guess for table in self.tables for guess in table.guesses]

    @property
    def run(self):
        assert not self.errors
        [only] = self.runs
        return only.manifest.spec

    @property
    def digests(self):
        assert self.runs
        assert not self.errors
        return [run.manifest.digest for run in self.runs]

    @property
    def primaries(self):
        return [primary_of(run.manifest.spec) for run in self.runs]

    @property
    def values(self):
        return [primary and primary.value for primary in self.primaries]

    @property
    def statuses(self):
        return Counter(run.manifest.spec["status"] for run in self.runs)

    @property
    def groups(self):
        specs = [run.manifest.spec for run in self.runs]
        return {GroupIdentity.of(spec, primary_of(spec)) for spec in specs}

    def part(self, name, index=0):
        return self.specs[self.runs[index].manifest.spec[f"{name}Digest"]]


def read_inputs(inputs, facts=FACTS, **options):
    with read_bundle(inputs, ReadOptions(facts=facts, **options)) as bundle:
        return Read(
            list(bundle.each(kinds.RUN)),
            {entry.manifest.digest: entry.manifest.spec for entry in bundle.each(*kinds.SPECS)},
            [str(problem) for problem in bundle.problems],
            dict(bundle.skipped),
            bundle.warnings,
            set(bundle.formats.values()),
            list(bundle.each(ARTIFACTS)),
            list(bundle.each(BOUNDS)),
            bundle.tables,
        )


def read(*contents, **options):
    with tempfile.TemporaryDirectory() as folder:
        return read_inputs(_saved(contents, folder), **options)


def publish(*contents, facts=FACTS, **options):
    with tempfile.TemporaryDirectory() as folder:
        options = ReadOptions(facts=facts, **options)
        report = ingest(_saved(contents, folder), actor="tests", options=options, accepts=bool)
    assert not report.errors
    return report
