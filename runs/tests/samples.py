"""Small fictional manifests, and a way to publish them through the real importer."""

import html
import json
import re
import tempfile
from pathlib import Path

from runs.actions.ingest import ingest
from runs.manifests.limits import Limits
from runs.manifests.manifest import envelope, parse_manifest
from runs.manifests.problems import Where
from runs.models import Run


def digest(manifest):
    return parse_manifest(manifest, Where("sample"), Limits()).digest


def project(name="acme-kernels"):
    return envelope("SoftwareProject", {"name": name.replace("-", " ").title()}, {"name": name})


def operation(name="scale_rows", **spec):
    tensor = {"shape": ["rows", "width"], "dtype": "bf16"}
    base = {
        "family": "elementwise",
        "axes": {
            "rows": {"role": "variable", "type": "integer"},
            "width": {"role": "constant", "type": "integer", "value": 64},
        },
        "inputs": [{"name": "x", "tensor": tensor}],
        "outputs": [{"name": "y", "tensor": dict(tensor)}],
        "semantics": {"expression": name, "mutation": "none", "determinism": "deterministic"},
    }
    return envelope("OperationSpec", base | spec, {"name": name})


def case(rows=8, op=None, **spec):
    base = {
        "operationSpecDigest": digest(op or operation()),
        "axes": {"rows": rows},
        "tensors": {"x": {"shape": [rows, 64], "dtype": "bf16"}},
        "correctness": {"comparator": "allclose", "maxAbsoluteError": 0.01},
    }
    return envelope("WorkloadCase", base | spec, {"name": f"rows-{rows}"})


def suite(rows=(8, 16), op=None):
    spec = {
        "operationSpecDigest": digest(op or operation()),
        "cases": [{"externalId": str(n), "axes": {"rows": n}} for n in rows],
        "correctness": {"comparator": "allclose"},
        "aggregation": {"metric": "latency", "statistic": "mean"},
    }
    return envelope("WorkloadSuite", spec, {"name": "suite"})


def implementation(name="plain", op=None, **spec):
    base = {
        "projectRevision": {"version": "1.0"},
        "operation": {"specDigest": digest(op or operation())},
        "callable": {"language": "triton", "symbol": name},
        "support": {"hardwareArchitectures": ["sm_100"], "dtypes": ["bf16"]},
        "licensing": {},
    }
    return envelope("ImplementationRevision", base | spec, {"name": "kernel", "title": name})


def protocol(version="1", **measurement):
    spec = {
        "harness": {"name": "sample-bench", "version": version},
        "measurement": {"timer": "device_events", "primaryStatistic": "mean"} | measurement,
    }
    return envelope("BenchmarkProtocol", spec, {"name": "sample-bench"})


def environment(product="NVIDIA B200", architecture="sm_100", **software):
    hardware = {"vendor": "nvidia", "product": product, "architecture": architecture}
    return envelope(
        "ExecutionEnvironment", {"hardware": hardware, "software": software}, {"name": "lab"}
    )


def result(name="plain", ns=6000, *, op=None, impl=None, workload=None, method=None, env=None,
           interval=None, day=1, **spec):  # fmt: skip
    """Every manifest of one run, the run last. With `ns=None` it has no timing."""
    op = op or operation()
    parts = {
        "implementation": impl or implementation(name, op),
        "workload": workload or case(op=op),
        "protocol": method or protocol(),
        "environment": env or environment(),
    }
    base = {f"{key}Digest": digest(part) for key, part in parts.items()}
    base |= {"status": "passed", "observedAt": f"2026-03-{day:02}T12:00:00.000Z"}
    if ns is not None:
        latency = {"mean": ns} | ({"confidence95": list(interval)} if interval else {})
        base["timing"] = {"primaryStatistic": "mean", "latencyNs": latency}
    return [op, *parts.values(), envelope("BenchmarkRun", base | spec, {"name": "sample-run"})]


def ingest_json(value, **options):
    return ingest_lines([value], **options)


def ingest_lines(values, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample.json"
        path.write_text("\n".join(map(json.dumps, values)))
        return ingest([path], actor="tests", **options)


def publish(*results):
    """Publishes `result(...)` lists as one batch, and returns their runs in the same order."""
    report = ingest_json([project(), *(manifest for each in results for manifest in each)])
    assert report.errors == []
    return [Run.objects.with_setup().get(manifest=digest(each[-1])) for each in results]


def fresh(run):
    return Run.objects.with_setup().get(id=run.id)


def page_text(response, status=200):
    assert response.status_code == status
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.content.decode())).split())
