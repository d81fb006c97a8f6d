"""Whether two operations are one problem, and two workloads the same work, however measured.

A kind of work is told by a name and a signature together. Where they leave doubt, an operation is
the same work only as itself, until a curator joins it to another.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from runs.manifests.canonical import digest_of, hex_of
from runs.policy import named_work, work_kinds
from runs.policy.tensors import bound_axes
from runs.policy.work import Definition
from runs.policy.workloads import INPUTS_ID, NOT_SIZES, has_signature

Json = dict[str, Any]
KEY_LENGTH = 32
# Two strangers may each call a problem `kernel` or `my_op`.
_FEWEST_TELLING_WORDS = 3


class ProblemIdentity(NamedTuple):
    digest: str
    key: str
    name: str
    # The digest of its reference code, if it states one.
    reference: str
    join_key: str
    is_apart: bool

    def is_same_as(self, other: "ProblemIdentity") -> bool:
        if self.digest == other.digest or self.is_joined_to(other):
            return True
        return self.key == other.key and self.may_match(other)

    def is_joined_to(self, other: "ProblemIdentity") -> bool:
        return bool(self.join_key) and self.join_key == other.join_key

    def may_match(self, other: "ProblemIdentity") -> bool:
        """A problem that kept its name and changed its reference may compute something else."""
        references = {self.reference, other.reference} - {""}
        has_changed = self.name == other.name and len(references) > 1
        return not (has_changed or self.is_apart or other.is_apart)


def identify_problem(operation: Definition, digest: str, key: str = "") -> ProblemIdentity:
    """`key` is its `problem_key`, where that is stored."""
    return ProblemIdentity(
        digest,
        key or problem_key(operation, digest),
        " ".join(work_kinds.words_of(operation.name)),
        operation.spec.get("reference", {}).get("artifact", {}).get("digest", ""),
        operation.join_key,
        operation.is_apart,
    )


def problem_key(operation: Definition, digest: str) -> str:
    """Equal for one problem in two sources. They keep its name and signature, not its number."""
    words = work_kinds.words_of(operation.name)
    is_telling = len(words) >= _FEWEST_TELLING_WORDS or work_kinds.kind_named(words)
    if not is_telling or not has_signature(operation.spec):
        return _key(digest)
    signature = {part: operation.spec[part] for part in ("axes", "inputs", "outputs", "semantics")}
    return _key(words, digest_of(signature))


class CaseIdentity(NamedTuple):
    # Equal for equal sizes and types, whatever the operation.
    key: str
    # Such as `gemm bf16 fp32`, with the types of its inputs and output. Empty if it is in doubt.
    kind: str = ""


def identify_case(operation: Definition, workload: Json) -> CaseIdentity:
    if "cases" in workload:
        cases = sorted(_sizes(operation, case) for case in workload["cases"])
        return CaseIdentity(_key(digest_of(workload["aggregation"]), cases))
    known = work_kinds.recognise(operation, workload)
    if known:
        dtypes = (*known.input_dtypes, known.output_dtype)
        return CaseIdentity(_key(known.sizes, sorted(set(dtypes))), " ".join((known.kind, *dtypes)))
    sizes = _unnamed_sizes(operation) | named_work.sizes_among(dict(_sizes(operation, workload)))
    stated = {*_dtypes(operation, workload).values()}
    if not has_signature(operation.spec):
        stated = named_work.input_dtypes(operation.spec)
    types = sorted(set(map(work_kinds.short_dtype, stated)))
    return CaseIdentity(_key(work_kinds.sizes_by_meaning(sizes) or sorted(sizes.items()), types))


@dataclass(frozen=True)
class WorkIdentity:
    problem: ProblemIdentity
    case: CaseIdentity
    # What only some sources state. With work of no known kind, each may decide how much there is.
    particulars: Mapping[str, Any]

    def is_same_as(self, other: "WorkIdentity") -> bool:
        if self.case.key != other.case.key:
            return False
        is_one_problem = self.problem.is_same_as(other.problem)
        if self.case.kind != other.case.kind:
            is_one_problem = self.problem.is_joined_to(other.problem)
        elif self.case.kind:
            return is_one_problem or self.problem.may_match(other.problem)
        both_state = self.particulars.keys() & other.particulars.keys()
        agree = all(self.particulars[name] == other.particulars[name] for name in both_state)
        return is_one_problem and agree


def identify_work(operation: Definition, workload: Json) -> WorkIdentity:
    return WorkIdentity(
        identify_problem(operation, workload["operationSpecDigest"]),
        identify_case(operation, workload),
        {} if "cases" in workload else _particulars(operation, workload),
    )


def _key(*parts: Any) -> str:
    return hex_of(digest_of({"parts": repr(parts)}))[:KEY_LENGTH]


def _sizes(operation: Definition, case: Json) -> tuple[tuple[str, int], ...]:
    axes = bound_axes(operation.spec, case["axes"])
    return tuple(sorted(pair for pair in axes.items() if pair[0] not in NOT_SIZES))


def _unnamed_sizes(operation: Definition) -> dict[str, int]:
    """Those that a signature writes as numbers. A single one is taken for the width."""
    arguments = operation.spec["inputs"] + operation.spec["outputs"]
    shapes = (each["tensor"]["shape"] for each in arguments if "tensor" in each)
    sizes = {size for shape in shapes for size in shape if isinstance(size, int) and size > 1}
    if len(sizes) == 1:
        return {"width": sizes.pop()}
    return {str(size): size for size in sizes}


def _dtypes(operation: Definition, case: Json) -> dict[str, str]:
    """By argument. A case may give a tensor another type than the signature does."""
    arguments, declared = operation.spec["inputs"] + operation.spec["outputs"], case["tensors"]
    tensors = {each["name"]: declared.get(each["name"], each.get("tensor")) for each in arguments}
    return {name: tensor["dtype"] for name, tensor in tensors.items() if tensor}


def _particulars(operation: Definition, case: Json) -> Json:
    stated: Json = {f"axis {name}": size for name, size in _sizes(operation, case)}
    for name, scalar in case.get("scalars", {}).items():
        stated[f"scalar {name}"] = scalar["value"]
    for name, dtype in _dtypes(operation, case).items():
        stated[f"type of {name}"] = work_kinds.short_dtype(dtype)
    for name, tensor in case["tensors"].items():
        stated[f"tensor {name}"] = (tensor["shape"], work_kinds.short_dtype(tensor["dtype"]))
    if INPUTS_ID in case["axes"]:
        stated[INPUTS_ID] = case["axes"][INPUTS_ID]
    return stated


def case_title(checked_run: Json) -> str:
    work = ", ".join(filter(None, [checked_run["operation"], checked_run["workload"]]))
    return " on ".join(filter(None, [work or "A workload", checked_run["hardware"]]))


def by_case(checked_runs: Iterable[Json]) -> dict[str, list[Json]]:
    """The `sameWork` of a check's runs, once for each case that has any, under its title."""
    cases: dict[str, dict[str, Json]] = {}
    # A run that measured nothing says nothing about how the metrics differ.
    for row in sorted(checked_runs, key=lambda row: row["value"] is None):
        for other in row.get("sameWork", []):
            cases.setdefault(case_title(row), {}).setdefault(other["run"], other)
    return {title: list(others.values()) for title, others in cases.items()}
