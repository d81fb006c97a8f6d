"""An index's cases as lines of `workload.jsonl` again, with any inputs that were recorded."""

from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kernelindex.measure.code import inner_path, read_records
from kernelindex.measure.problems import Problem, with_names_of
from runs.importers.formats.measure.specs import CUSTOM, Spec, limits_in
from runs.importers.formats.traces.cases import case_spec
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import listed, stated, token
from runs.manifests.problems import Where
from runs.policy.measuring import default_limit
from runs.policy.workloads import INPUTS_ID, sizes
from runs.sync.fetching import Fetcher

_WHERE = Where("the site's case")


def _tolerance_of(case: Spec) -> dict[str, Any]:
    correctness = case["correctness"]
    return stated(
        {
            "max_atol": correctness.get("maxAbsoluteError"),
            "max_rtol": correctness.get("maxRelativeError"),
            "required_matched_ratio": correctness.get("requiredMatchedRatio"),
            "max_error_cap": limits_in(correctness["comparator"])[1],
            "allow_negative_inf": correctness.get("infinityPolicy") == "exact_match" or None,
        }
    )


def limit_of(case: Spec, operation: Spec) -> float | None:
    """The `--tolerance` that the case was measured with. None if it needed none."""
    # Integers have a limit of 0, whatever is asked.
    limits = set(limits_in(case["correctness"]["comparator"])[0]) - {0}
    dtypes = [(each.get("tensor") or each["scalar"])["dtype"] for each in operation["outputs"]]
    usual = {default_limit(dtype, has_tolerance=bool(_tolerance_of(case))) for dtype in dtypes}
    return limits.pop() if len(limits) == 1 and limits != usual - {0} else None


def _is_recorded(case: Spec) -> bool:
    tensors = case["tensors"].values()
    return any(each.get("data", {}).get("generator") == "safetensors" for each in tensors)


class CaseFetcher:
    """`held` is what the site says of the problem. Recorded inputs are saved under `folder`."""

    def __init__(
        self, problem: Problem, held: dict[str, Any], fetcher: Fetcher, folder: Path
    ) -> None:
        self.problem, self.held, self.fetcher, self.folder = problem, held, fetcher, folder
        self.cautions: list[str] = []

    def lines(self) -> list[Node]:
        lines: list[dict[str, Any]] = []
        for case in self.held["cases"]:
            line = self._recorded_line(case) if _is_recorded(case) else self._line(case)
            if line is None:
                shown = listed(sizes(case["axes"]))
                self.cautions.append(f"The recorded inputs of the case {shown} cannot be had.")
            elif line not in lines:
                lines.append(line)
        return [Node(line, _WHERE) for line in lines]

    def _line(self, case: Spec) -> dict[str, Any]:
        definition = self.problem.definition
        if definition is None:
            return {"axes": case["axes"]}
        is_ours = bool(limits_in(case["correctness"]["comparator"])[0])
        inputs = {}
        for name, _ in definition["inputs"].pairs():
            scalar = case.get("scalars", {}).get(token(name))
            generator = case["tensors"].get(token(name), {}).get("data", {}).get("generator", "")
            # Another harness's case says `random` for what the problem's own function makes.
            is_random = is_ours and generator == "random"
            if scalar:
                inputs[name] = {"type": "scalar", "value": scalar["value"]}
            elif definition["custom_inputs_entrypoint"] and not is_random:
                inputs[name] = {"type": CUSTOM}
            else:
                inputs[name] = {"type": "random"}
        axes = with_names_of(definition["axes"].value or {}, sizes(case["axes"]))
        return {"axes": axes, "inputs": inputs, **stated({"tolerance": _tolerance_of(case)})}

    @cached_property
    def _lines_at_source(self) -> list[Node]:
        url = self.held["workloadsUrl"]
        records = read_records(self.fetcher.download(url), name=url) if url else []
        return [record["workload"] or record for record in records]

    def _recorded_line(self, case: Spec) -> dict[str, Any] | None:
        matching = [line for line in self._lines_at_source if self._is_line_of(case, line)]
        if not matching:
            return None
        if len(matching) > 1:
            self.cautions.append(
                f"The source has {len(matching)} sets of recorded inputs for "
                f"{listed(sizes(case['axes']))}, and the index does not say which this run had. "
                "The first is used."
            )
        for _, source in matching[0]["inputs"].pairs():
            if source["type"].value == "safetensors":
                self._download_inputs(source["path"])
        return dict(matching[0].value)

    def _is_line_of(self, case: Spec, line: Node) -> bool:
        theirs = case_spec(line, self.held["digest"], self.held["spec"], is_sol=False)
        if INPUTS_ID not in case["axes"]:
            theirs["axes"].pop(INPUTS_ID, None)
        return all(theirs.get(key) == case.get(key) for key in ("axes", "tensors", "scalars"))

    def _download_inputs(self, path: Node) -> None:
        try:
            inner = inner_path(path.text())
        except ValueError:
            raise path.wrong("must be a path inside the data set") from None
        if not inner.endswith(".safetensors"):
            raise path.wrong("must name a .safetensors file")
        target = self.folder / inner
        if not target.exists():
            data_set = self.held["workloadsUrl"].rsplit("/workloads/", 1)[0]
            target.parent.mkdir(parents=True, exist_ok=True)
            self.fetcher.download(f"{data_set}/{quote(inner)}").rename(target)
