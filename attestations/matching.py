"""Finds, in the file of a measurement, the result that is of a run's code and case."""

from collections.abc import Iterable
from typing import Any

from runs.importers.formats.measure import specs
from runs.importers.formats.measure.schema import Case, Code, Measurement
from runs.importers.formats.measure.specs import Spec
from runs.manifests import kinds
from runs.manifests.canonical import hex_of
from runs.manifests.problems import InvalidInput, Where
from runs.models import Run
from runs.policy import measuring
from runs.policy.workloads import INPUTS_ID, has_signature, sizes, summary

_MOST_NAMED = 5


def code_of(run: Run, measurement: Measurement, where: Where) -> int:
    """Its place among the implementations. Raises InvalidInput."""
    listed, codes = run.implementation, measurement["implementations"]
    if listed is None or not listed.source_digest:
        message = "cannot be matched to this run, whose code is not known. Type your figures"
        raise InvalidInput.at(where, message)
    entry = listed.spec["callable"]
    matching = [
        index
        for index, code in enumerate(codes)
        if code["source"]["digest"] == listed.source_digest and _is_called_as(code, entry)
    ]
    if not matching:
        wanted = _described(listed.source_digest, entry)
        held = (f"{code['name']} ({_described(code['source']['digest'], code)})" for code in codes)
        message = f"has no result of this run’s code ({wanted}). It holds {_some(held)}"
        raise InvalidInput.at(where, message)
    # The reference comes first, and the same code as a candidate has a speedup over it.
    return matching[-1]


def _is_called_as(code: Code, entry: Spec) -> bool:
    # The compiled reference has the reference's source, and only our own runs can be of it.
    if "interface" not in entry and code["interface"] == measuring.COMPILED:
        return False
    if entry.get("interface", code["interface"]) != code["interface"]:
        return False
    # An owner's batch puts its project before the symbol.
    return "symbol" not in entry or entry["symbol"].rpartition("::")[2] == code["symbol"]


def _described(digest: str, entry: Any) -> str:
    parts = [f"source {hex_of(digest)[:12]}", entry.get("symbol"), entry.get("interface")]
    return ", ".join(filter(None, parts))


def case_of(run: Run, measurement: Measurement, where: Where) -> Case:
    """Raises InvalidInput."""
    listed, protocol = run.group.workload, run.group.protocol
    if listed is None or listed.operation is None or protocol is None:
        message = "cannot be matched to this run, whose case or protocol is not held yet"
        raise InvalidInput.at(where, message)
    if listed.is_suite:
        message = f"times single cases, and this run is of a {listed.summary}. Type your figures"
        raise InvalidInput.at(where, message)

    is_ours = measuring.is_ours(protocol.spec)
    if not is_ours and not has_signature(listed.operation.spec):
        message = "cannot be matched to this run, whose inputs are not stated. Type your figures"
        raise InvalidInput.at(where, message)
    operation = specs.operation_spec(measurement, where)
    digest = specs.digest_of_spec(kinds.OPERATION, operation)
    problem = f"is of another problem than this run: {measurement['problem']['name']}"
    if _signature(operation) != _signature(listed.operation.spec):
        raise InvalidInput.at(where, f"{problem}, with other inputs, outputs or axes")
    if is_ours and digest != listed.operation_digest:
        raise InvalidInput.at(where, f"{problem}, with another reference or definition")

    held, same_sizes = [], []
    for number, case in enumerate(measurement["cases"]):
        spec = specs.workload_spec(measurement, case, operation, digest, where.at("cases", number))
        if specs.digest_of_spec(kinds.CASE, spec) == listed.digest:
            return case
        held.append(summary(spec))
        if sizes(spec["axes"]) == sizes(listed.axes):
            same_sizes.append((case, spec["axes"]))
    if not same_sizes:
        message = f"has no result of this run’s case ({listed.summary}). It holds {_some(held)}"
        raise InvalidInput.at(where, message)
    if is_ours:
        message = f"has this run’s sizes ({listed.summary}), but other inputs or another tolerance"
        raise InvalidInput.at(where, message)
    same_inputs = (case for case, axes in same_sizes if axes == listed.axes)
    return next(same_inputs, same_sizes[0][0])


def _signature(operation: Spec) -> list[Any]:
    axes = {name: axis for name, axis in operation["axes"].items() if name != INPUTS_ID}
    return [operation["inputs"], operation["outputs"], axes]


def _some(names: Iterable[str]) -> str:
    every = list(names)
    shown, rest = "; ".join(every[:_MOST_NAMED]), len(every) - _MOST_NAMED
    return f"{shown} and {rest:,} more" if rest > 0 else shown
