"""Whether two workloads are the same work, however each was measured.

A kind of work is told by a name and a signature together. Where they leave doubt, an operation is
the same work only as itself.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from runs.manifests.canonical import digest_of
from runs.policy import work_kinds
from runs.policy.tensors import bound_axes
from runs.policy.work import Definition
from runs.policy.workloads import INPUTS_ID, has_signature

Json = dict[str, Any]
# Two strangers may each call a problem `kernel` or `my_op`.
_FEWEST_TELLING_WORDS = 3
_NOT_SIZES = (INPUTS_ID, "seed")


@dataclass(frozen=True)
class WorkIdentity:
    # Equal for the same work.
    key: tuple[Any, ...]
    # A regular expression that finds the name or family of any other operation that does it.
    # Empty if no other can.
    names: str
    # The first may be the product of several axes, as rows are of a batch and a sequence.
    sizes: tuple[int, ...] = ()
    # What only some sources state. Where both do, they must agree.
    particulars: Mapping[str, Any] = field(default_factory=dict)

    def is_same_as(self, other: "WorkIdentity") -> bool:
        both_state = self.particulars.keys() & other.particulars.keys()
        agree = all(self.particulars[name] == other.particulars[name] for name in both_state)
        return self.key == other.key and agree


def identify_work(operation: Definition, workload: Json) -> WorkIdentity:
    particulars = _reference(operation)
    known = None if "cases" in workload else work_kinds.recognise(operation, workload)
    if known:
        return WorkIdentity(known, work_kinds.KINDS[known.kind].stem, known.sizes, particulars)
    which, names = operation_key(operation, workload["operationSpecDigest"])
    if "cases" in workload:
        cases = sorted(_sizes(operation, case) for case in workload["cases"])
        suite = (which, digest_of(workload["aggregation"]), tuple(cases))
        return WorkIdentity(suite, names, particulars=particulars)
    sizes = _sizes(operation, workload)
    key = (which, sizes, _dtypes(operation, workload))
    values = (1, *(size for _, size in sizes))
    return WorkIdentity(key, names, values, particulars | _inputs(workload))


def operation_key(operation: Definition, digest: str) -> tuple[Any, str]:
    """What is equal for one problem in two sources, and a pattern for its name in either.

    They keep its name and signature, but not its family or number.
    """
    words = work_kinds.words_of(operation.name)
    is_telling = len(words) >= _FEWEST_TELLING_WORDS or work_kinds.kind_named(words)
    if not is_telling or not has_signature(operation.spec):
        return digest, ""
    signature = {part: operation.spec[part] for part in ("axes", "inputs", "outputs", "semantics")}
    return (*words, digest_of(signature)), "[^a-z0-9]+".join(words)


def _reference(operation: Definition) -> Json:
    """A problem that kept its name and changed its reference may compute something else."""
    digest = operation.spec.get("reference", {}).get("artifact", {}).get("digest")
    name = " ".join(work_kinds.words_of(operation.name))
    return {f"reference of {name}": digest} if digest else {}


def _sizes(operation: Definition, case: Json) -> tuple[tuple[str, int], ...]:
    axes = bound_axes(operation.spec, case["axes"])
    return tuple(sorted(pair for pair in axes.items() if pair[0] not in _NOT_SIZES))


def _dtypes(operation: Definition, case: Json) -> tuple[str, ...]:
    """A case may give a tensor another type than the signature does."""
    arguments, declared = operation.spec["inputs"] + operation.spec["outputs"], case["tensors"]
    tensors = (declared.get(each["name"], each.get("tensor")) for each in arguments)
    return tuple(tensor["dtype"] for tensor in tensors if tensor)


def _inputs(case: Json) -> Json:
    """With work of no known kind, a flag or a recorded input may decide how much there is."""
    stated = {f"scalar {name}": each["value"] for name, each in case.get("scalars", {}).items()}
    for name, tensor in case["tensors"].items():
        stated[f"tensor {name}"] = (tensor["shape"], tensor["dtype"])
    if INPUTS_ID in case["axes"]:
        stated[INPUTS_ID] = case["axes"][INPUTS_ID]
    return stated


def by_case(checked_runs: Iterable[Json]) -> dict[str, list[Json]]:
    """The `sameWork` of a check's runs, once for each case that has any, under its title."""
    cases: dict[str, dict[str, Json]] = {}
    # A run that measured nothing says nothing about how the metrics differ.
    for row in sorted(checked_runs, key=lambda row: row["value"] is None):
        work = ", ".join(filter(None, [row["operation"], row["workload"]])) or "A workload"
        for other in row.get("sameWork", []):
            cases.setdefault(f"{work} on {row['hardware']}", {}).setdefault(other["run"], other)
    return {title: list(others.values()) for title, others in cases.items()}
