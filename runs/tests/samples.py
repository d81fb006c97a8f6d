"""Small fictional manifests, and a way to publish them through the real importer."""

import html
import json
import re
import tempfile
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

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


def signature(text, family="other"):
    """An operation's spec, from `x[rows,64]bf16 weight[64]bf16 -> y[rows,64]bf16`."""

    def argument(written):
        name, shape, dtype = re.split(r"[][]", written)
        dimensions = [int(each) if each.isdigit() else each for each in shape.split(",")]
        return {"name": name, "tensor": {"shape": dimensions, "dtype": dtype}}

    inputs, outputs = (list(map(argument, side.split())) for side in text.split("->"))
    names = {each for one in inputs + outputs for each in one["tensor"]["shape"]}
    return {
        "family": family,
        "axes": {n: {"role": "variable", "type": "integer"} for n in names if isinstance(n, str)},
        "inputs": inputs,
        "outputs": outputs,
        "semantics": {"mutation": "none", "determinism": "deterministic"},
    }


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


def catalog(*rows):
    """Export lines for pairs of a `result(...)` and the other columns of its run's row."""
    source, owner = str(uuid_for("source")), str(uuid_for("project"))
    lines = [
        ("sources", {"id": source, "slug": "board", "name": "Board"}),
        ("projects", {"id": owner, "slug": "acme-kernels", "manifest": project()}),
    ]
    for (op, impl, workload, method, env, run), columns in rows:
        named = {"id": str(uuid_for(digest(op))), "slug": op["metadata"]["name"]}
        dossier = {"run": run, "protocol": method, "environment": env}
        row = {"id": str(uuid_for(digest(run))), "runDigest": digest(run), "sourceId": source}
        slug = impl["metadata"]["title"]
        lines += [
            ("operations", named | {"manifest": op}),
            ("workloads", {"manifest": workload}),
            ("implementations", {"projectId": owner, "slug": slug, "manifest": impl}),
            ("benchmark_runs", row | {"manifest": dossier} | columns),
        ]
    return [{"table": table, "row": row} for table, row in lines]


def uuid_for(key):
    return uuid5(NAMESPACE_URL, key)


def fresh(run):
    return Run.objects.with_setup().get(id=run.id)


def page_text(response, status=200):
    assert response.status_code == status
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.content.decode())).split())
