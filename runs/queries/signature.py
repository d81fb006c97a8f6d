"""An operation's arguments and a workload's cases, as table rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from runs.models import Operation, Workload
from runs.policy.workloads import UNKNOWN, has_signature, sizes

MOST_CASES = 100


class Argument(NamedTuple):
    role: str
    name: str
    dtype: str
    shape: str
    data: str = ""


def _shape(dimensions: list[Any]) -> str:
    return f"[{', '.join(map(str, dimensions))}]"


def _data(tensor: dict[str, Any]) -> str:
    data = tensor.get("data", {})
    parts = [data.get("generator", "")]
    if "seed" in data:
        parts.append(f"seed {data['seed']}")
    parts += [f"{name} {value}" for name, value in data.get("parameters", {}).items()]
    if "strides" in tensor:
        parts.append(f"strides {_shape(tensor['strides'])}")
    return ", ".join(part for part in parts if part and part != UNKNOWN)


def arguments(operation: Operation | None, workload: Workload | None = None) -> list[Argument]:
    """With a case's own shapes where it states them. Empty for a placeholder signature."""
    case = workload.spec if workload else {}
    bound = {
        name: Argument("input", name, tensor["dtype"], _shape(tensor["shape"]), _data(tensor))
        for name, tensor in case.get("tensors", {}).items()
    } | {
        name: Argument("input", name, scalar["dtype"], "scalar", str(scalar["value"]))
        for name, scalar in case.get("scalars", {}).items()
    }
    rows = []
    if operation and has_signature(operation.spec):
        for role in ("input", "output"):
            for argument in operation.spec[f"{role}s"]:
                name, kind = argument["name"], argument.get("tensor") or argument["scalar"]
                shape = _shape(kind["shape"]) if "shape" in kind else "scalar"
                declared = Argument(role, name, kind["dtype"], shape, kind.get("layout", ""))
                rows.append(bound.pop(name, declared)._replace(role=role))
    rows += bound.values()
    return [row._replace(dtype="not stated") if row.dtype == UNKNOWN else row for row in rows]


class CaseRow(NamedTuple):
    # Its number, then its size on each axis that varies.
    sizes: list[str]
    bound: float | None
    baseline: float | None


@dataclass(frozen=True)
class CaseTable:
    """Axes that never vary are listed once, in `fixed`."""

    fixed: dict[str, int]
    columns: list[str]
    cases: list[CaseRow]
    left_out: int
    has_bounds: bool


def case_table(workload: Workload, operation: Operation | None) -> CaseTable:
    every = [sizes(case["axes"]) for case in workload.spec.get("cases", [workload.spec])]
    names = sorted({name for axes in every for name in axes})
    columns = [name for name in names if len({axes.get(name) for axes in every}) > 1]
    declared = operation.spec["axes"] if operation else {}
    fixed = {name: every[0][name] for name in names if name not in columns}
    fixed |= {
        n: a["value"] for n, a in declared.items() if a["role"] == "constant" and n not in names
    }
    bounds = workload.bounds if len(workload.bounds) == len(every) else [{}] * len(every)
    cases = [
        CaseRow(
            [str(number), *(str(axes.get(name, "–")) for name in columns)],
            stated.get("boundNs"),
            stated.get("baselineNs"),
        )
        for number, (axes, stated) in enumerate(zip(every[:MOST_CASES], bounds, strict=False), 1)
    ]
    return CaseTable(fixed, columns, cases, len(every) - len(cases), any(bounds))
