"""Responses of the SOL-ExecBench leaderboard's API. The digests are the public catalog's."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.entries import WITH_DEFINITION, Bounds, Details, RunDetails
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results import definitions
from runs.importers.results.dates import instant
from runs.importers.results.definitions import COMPARATOR, REFERENCE
from runs.importers.results.figures import Figure, measured, nanoseconds
from runs.importers.results.nodes import Node, documents, documents_quietly
from runs.importers.results.spelling import labelled, stated
from runs.importers.results.writer import Writer
from runs.importers.sources import BUILT_IN, SOL_LEADERBOARD
from runs.manifests import kinds
from runs.manifests.canonical import digest_of
from runs.policy.gpus import identify
from runs.policy.names import slugify, without_addresses
from runs.policy.workloads import UNKNOWN

_LISTS = ("kernels", "submissions", "workloads", "rankings")
_MARK = re.compile(r'"(submissions|rankings|kernels|workloads)\\?"\s*:')
_METRICS = ("sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total")
_FINISHED = ("COMPLETED", "FAILED")
_UNFINISHED = {"PENDING", "PENDING_RESULT", "QUEUED", "RUNNING", "EVALUATING", "SUBMITTED"}
_UNFINISHED |= {"IN_PROGRESS", "CANCELLED"}
NEWEST_SERVED = 50
_PARTIAL = (
    f"The leaderboard serves only the newest {NEWEST_SERVED} submissions of a kernel. Older ones, "
    "and their later disqualifications, cannot be seen here."
)
# These sentences are hashed, so they must stay as the catalog has them.
_SUITE_RULE = "Correctness must pass on every case in the SOL evaluation stack."
_PROTOCOL_NOTES = (
    "Suite-mean latency and SOL-Score as published by the SOL-ExecBench leaderboard. "
    "Comparable only within one definition, GPU type, and evaluation stack version."
)


@dataclass(frozen=True)
class Kernel:
    name: str
    operation: str
    suite: str
    dtypes: list[str]
    completeness: int = WITH_DEFINITION


def _responses(node: Node, depth: int = 6) -> Iterator[Node]:
    """The `data` of each response, wherever a client's wrapper has put it."""
    value = node.value
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
            node = Node(value, node.where)
    is_data = isinstance(value, dict) and node.where.path[-1:] == ("data",)
    if is_data and any(key in value for key in _LISTS):
        yield node
    elif depth and isinstance(value, dict | list):
        children = node.items() if isinstance(value, list) else [c for _, c in node.pairs()]
        for child in children:
            yield from _responses(child, depth - 1)


def _case(workload: Node) -> dict[str, Any]:
    axes = {name: value.integer() for name, value in workload["axes"].pairs()}
    ordered = {name: axes[name] for name in sorted(axes, key=str.lower)}
    text = json.dumps(ordered, separators=(",", ":"), ensure_ascii=False)
    external_id = hashlib.sha256(text.encode()).hexdigest()[:12]
    return {"externalId": external_id, "axes": definitions.axis_values(workload["axes"])}


def _bounds(workload: Node, bound_is_real: bool) -> dict[str, float | None]:
    def read(key: str) -> float | None:
        value = workload[key].amount()
        return float(nanoseconds(value, "ms")) if value else None

    bound = read("sol_ms") if bound_is_real else None
    return {"boundNs": bound, "baselineNs": read("baseline_latency_ms")}


def _kernel(detail: Node, writer: Writer) -> Kernel:
    writer.begin(detail.where)
    name, spec = detail["name"].text(), definitions.operation_spec(detail)
    workloads = detail["workloads"].items()
    operation = definitions.add_operation(writer, detail, spec)
    suite_spec = {
        "operationSpecDigest": operation,
        "cases": [_case(workload) for workload in workloads],
        "correctness": {"comparator": COMPARATOR, "description": _SUITE_RULE},
        "aggregation": {"metric": "latency", "statistic": "mean"},
    }
    metadata = labelled(f"SOL workload suite: {name}", f"{name} suite")
    suite = writer.add(kinds.SUITE, suite_spec, metadata)
    bounds = [_bounds(workload, not detail["sol_is_dummy"].flag()) for workload in workloads]
    if writer.bundle.wants(name):
        writer.commit()
        writer.bundle.add_bounds(Bounds(suite, bounds))
    return Kernel(name, operation, suite, definitions.input_dtypes(spec))


def _absent_kernel(row: Node, bundle: Bundle) -> Kernel:
    """Stands for a suite that is not held. The full copy of the run will supersede this one."""
    number = row["kernel_id"].integer()
    bundle.warn(
        "Some submissions came without their kernel's detail (/kernels/ID). Those that are new "
        "rank apart from the leaderboard's groups until they are imported again with it."
    )
    operation, suite = (digest_of([SOL_LEADERBOARD, part, number]) for part in ("kernel", "suite"))
    return Kernel(row["kernel_name"].text(f"kernel {number}"), operation, suite, [], 0)


def _setup(row: Node, writer: Writer) -> dict[str, str]:
    device, stack = identify(row["gpu_type"].text()), row["evaluation_stack_version"].text("")
    protocol = {
        "harness": stated({"name": "SOL-ExecBench evaluation stack", "version": stack}),
        "correctness": {"reference": REFERENCE, "comparator": COMPARATOR},
        "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
        "comparability": {"family": "sol_execbench_leaderboard", "notes": _PROTOCOL_NOTES},
    }
    hardware = {key: getattr(device, key) for key in ("vendor", "product", "architecture")}
    software = {"libraries": {"evaluation_stack": stack}} if stack else {}
    return {
        "protocolDigest": writer.add(
            kinds.PROTOCOL, protocol, labelled(f"SOL-ExecBench evaluation stack {stack}".strip())
        ),
        "environmentDigest": writer.environment(
            {"hardware": hardware, "software": software},
            f"SOL-ExecBench {device.product}, stack {stack or 'not stated'}",
        ),
    }


def _implementation(row: Node, kernel: Kernel, writer: Writer) -> str:
    number, user = row["id"].integer(), row["username"].text("Unnamed user")
    device = identify(row["gpu_type"].text())
    host = {"kind": "other", "id": f"{SOL_LEADERBOARD}/user/{user}"}
    project = writer.project(user, f"sol-user-{slugify(without_addresses(user))}", host=host)
    spec = {
        "projectRevision": {"version": f"submission-{number}"},
        "operation": {"specDigest": kernel.operation},
        "callable": {"language": UNKNOWN},
        "support": {
            "hardwareArchitectures": [device.architecture],
            "productsTested": [device.product],
            "dtypes": kernel.dtypes,
        },
        "licensing": {},
    }
    title = f"{user} · {kernel.name}"
    metadata = labelled(title, f"sol-submission-{number}", authors=[{"name": user}])
    return writer.add(kinds.IMPLEMENTATION, spec, metadata, Details(project_slug=project))


def _why_no_result(row: Node, state: str) -> str:
    if row["submission_mode"].text("").lower() == "private":
        return "private submission"
    if state in _UNFINISHED or (state != "COMPLETED" and not row["finished_at"]):
        return "unfinished submission"
    if state == "SYSTEM_ERROR":
        return "submission that the leaderboard failed to evaluate"
    # Whatever its status, a disqualification must reach the run that is held.
    is_known = state in _FINISHED or row["is_disqualified"].flag()
    return "" if is_known else "submission with an unknown status"


def _submission(row: Node, kernels: dict[int, Kernel], writer: Writer) -> None:
    number, state = row["id"].integer(), row["status"].text().upper()
    why = _why_no_result(row, state)
    if why:
        writer.bundle.skip(why)
        return
    kernel = kernels.get(row["kernel_id"].integer()) or _absent_kernel(row, writer.bundle)
    if not writer.bundle.wants(kernel.name):
        return
    writer.begin(row.where)
    metrics = stated({key: row[key].amount() for key in _METRICS})
    if metrics.get("latency_ms") == 0:
        del metrics["latency_ms"]
    native = {"source": SOL_LEADERBOARD, "benchmark": kernel.name, "externalId": str(number)}
    spec: dict[str, Any] = {
        "implementationDigest": _implementation(row, kernel, writer),
        "workloadDigest": kernel.suite,
        **_setup(row, writer),
        "observedAt": instant(row["finished_at"] or row["submitted_at"]),
        "status": "runtime_error" if row["error_log"] else "incorrect_numerical",
        "sourceNative": stated(native | {"metrics": metrics}),
    }
    reason = ""
    if row["is_disqualified"].flag():
        reason = row["disqualification_reason"].text("Disqualified; the source gave no reason.")
    if state == "COMPLETED" and row["is_correct"].flag():
        if reason and not row["latency_ms"].amount():
            spec["status"] = "revoked"
        else:
            figure = Figure(row["latency_ms"].positive(), "ms", "mean")
            spec |= {"status": "passed", **measured(figure)}
    when = row["disqualified_at"]
    details = RunDetails(
        retraction_reason=reason,
        retracted_at=datetime.fromisoformat(instant(when)) if reason and when else None,
        completeness=kernel.completeness,
    )
    title = f"{row['username'].text('Unnamed user')} · {kernel.name} · {row['gpu_type'].text()}"
    writer.commit_run(spec, labelled(title, f"sol-submission-{number}"), details)


def read(files: list[InputFile], bundle: Bundle) -> None:
    writer, kernels = Writer(bundle), {}
    bundle.add_source(BUILT_IN[SOL_LEADERBOARD])
    # Twice, since submissions may come before their kernel and need not all be in memory.
    for document in documents(files, bundle):
        responses = list(_responses(document))
        if not responses:
            bundle.error(document.where, f"must have `data` with one of: {', '.join(_LISTS)}")
        for response in responses:
            with bundle.collecting():
                if "workloads" in response:
                    kernels[response["id"].integer()] = _kernel(response, writer)
                for key in ("kernels", "rankings", "reference_entries"):
                    rows = response[key].items()
                    if rows:
                        bundle.skip(f"entry of a `{key}` list, not a submission", len(rows))
    for document in documents_quietly(files):
        for response in _responses(document):
            with bundle.collecting():
                rows = response["submissions"].items()
                if (response["total"].count() or 0) > len(rows) or len(rows) >= NEWEST_SERVED:
                    bundle.warn(_PARTIAL)
                for row in rows:
                    with bundle.collecting():
                        _submission(row, kernels, writer)


def recognises(file: InputFile) -> bool:
    head = file.head(1_000_000) if file.looks_like_json else ""
    if not re.search(r'"data\\?"\s*:\s*\{', head):
        return False
    return bool(_MARK.search(head))


FORMAT = Format("sol-leaderboard", "SOL-ExecBench leaderboard responses", recognises, read)
