"""Joins each trace to the definition and the solution that it names."""

from collections import defaultdict
from itertools import takewhile
from pathlib import PurePath
from typing import Any, NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.entries import WITH_DEFINITION, WITH_SOLUTION, RunDetails, origin_key
from runs.importers.files import InputFile
from runs.importers.formats.traces import evaluations
from runs.importers.formats.traces.cases import case_spec
from runs.importers.formats.traces.solutions import add_implementation
from runs.importers.results import definitions
from runs.importers.results.dates import instant
from runs.importers.results.facts import fact, missing
from runs.importers.results.nodes import Node, documents, documents_quietly, json_with_keys
from runs.importers.results.spelling import labelled, listed, stated
from runs.importers.results.writer import Writer, placeholder_operation
from runs.manifests import kinds
from runs.policy.primary import primary_of
from runs.policy.workloads import INPUTS_ID, sizes

_SOL_LICENCE = (
    "SOL-ExecBench's files repeat each workload's sizes and tolerances. Those of its official "
    "problems come from a dataset that may not be redistributed: check that you may publish them."
)


class Operation(NamedTuple):
    name: str
    digest: str
    # None when the definition did not come.
    spec: dict[str, Any] | None

    @property
    def dtypes(self) -> list[str]:
        return definitions.input_dtypes(self.spec) if self.spec else []


def _nearest(candidates: list[Node], to: Node) -> Node | None:
    """Names are free text, so two folders may each have their own `rmsnorm`."""

    def shared(candidate: Node) -> int:
        steps = zip(
            PurePath(candidate.where.file).parts, PurePath(to.where.file).parts, strict=False
        )
        return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))

    return max(candidates, key=shared, default=None)


class TraceReader:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.writer = bundle, Writer(bundle)
        self.definitions: dict[str, list[Node]] = defaultdict(list)
        self.solutions: dict[tuple[str, str], list[Node]] = defaultdict(list)
        self.context_by_origin: dict[str, tuple[str, Any]] = {}

    def remember(self, record: Node) -> None:
        if "outputs" in record:
            self.definitions[record["name"].text()].append(record)
        elif "sources" in record:
            self.solutions[record["definition"].text(), record["name"].text()].append(record)

    def add(self, record: Node) -> None:
        self.writer.begin(record.where)
        if "outputs" in record:
            if self.bundle.wants(record["name"].text()):
                self._defined(record)
                self.writer.commit()
        elif "sources" in record:
            self._solution(record)
        elif record["evaluation"]:
            self._trace(record)
        elif record["solution"]:
            self.bundle.skip("trace with no evaluation")
        else:
            self._workload(record)

    def _defined(self, definition: Node) -> Operation:
        spec = definitions.operation_spec(definition)
        texts: tuple[str, ...] = ()
        if definition["reference"]:
            spec["reference"] = {"language": "python"}
            if isinstance(definition["reference"].value, str):
                licence = fact(self.bundle, "license").text("")
                texts = (definitions.add_text(self.writer, definition.value, licence),)
        record, self.writer.where = self.writer.where, definition.where
        digest = definitions.add_operation(self.writer, definition, spec, texts)
        self.writer.where = record
        return Operation(definition["name"].text(), digest, spec)

    def _definition_of(self, record: Node) -> Node | None:
        return _nearest(self.definitions.get(record["definition"].text(), []), record)

    def _definition_beside(self, workload: Node) -> Node | None:
        """A bare workload line names no definition, so it goes with the one in its folder."""
        folder = PurePath(workload.where.file).parent
        every = (each for named in self.definitions.values() for each in named)
        beside = [each for each in every if PurePath(each.where.file).parent == folder]
        return beside[0] if len(beside) == 1 else None

    def _case(self, workload: Node, operation: Operation, is_sol: bool) -> tuple[str, Any]:
        if is_sol:
            self.bundle.warn(_SOL_LICENCE)
        spec = case_spec(workload, operation.digest, operation.spec, is_sol)
        title = " · ".join(filter(None, [operation.name, listed(sizes(spec["axes"]))]))
        return self.writer.add(kinds.CASE, spec, labelled(title)), spec

    def _solution(self, solution: Node) -> None:
        definition = self._definition_of(solution)
        if not definition:
            self.bundle.skip("solution without its definition (kept only with its traces)")
        elif self.bundle.wants(definition["name"].text()):
            operation, name = self._defined(definition), solution["name"].text()
            add_implementation(self.writer, name, solution, operation.digest, operation.dtypes)
            self.writer.commit()

    def _workload(self, record: Node) -> None:
        bare = "workload" not in record
        workload = record if bare else record["workload"]
        workload["axes"].required()
        definition = self._definition_beside(record) if bare else self._definition_of(record)
        if not definition:
            self.bundle.skip("workload without its definition")
        elif self.bundle.wants(definition["name"].text()):
            self._case(workload, self._defined(definition), bare or "tolerance" in workload)
            self.writer.commit()

    def _operation_of(self, trace: Node) -> Operation:
        definition = self._definition_of(trace)
        if definition:
            return self._defined(definition)
        name = trace["definition"].text()
        axes = sorted(definitions.axis_values(trace["workload"]["axes"]))
        spec = placeholder_operation(name, "uncategorized", axes)
        return Operation(name, self.writer.add(kinds.OPERATION, spec, labelled(name)), None)

    def _origin(self, spec: dict[str, Any], solution: str, case: dict[str, Any]) -> str:
        """The catalog's origin, unless a row with other inputs or tolerances has it already.

        A failed build fails all its workloads within the same millisecond.
        """
        primary = primary_of(spec)
        value = primary.value if primary else None
        scalars = {name: each["value"] for name, each in case.get("scalars", {}).items()}
        inputs = f"{case['axes'].get(INPUTS_ID)} {listed(scalars)} {spec['environmentDigest']}"
        origin = origin_key(spec, value, solution, case["axes"])
        context = (inputs, case["correctness"])
        if self.context_by_origin.setdefault(origin, context) == context:
            return origin
        return origin_key(spec, value, solution, case["axes"], inputs)

    def _trace(self, trace: Node) -> None:
        benchmark, name = trace["definition"].text(), trace["solution"].text()
        if not self.bundle.wants(benchmark, name):
            return
        writer, evaluation = self.writer, trace["evaluation"]
        harness, operation = evaluations.harness_of(trace, self.bundle), self._operation_of(trace)
        solution = _nearest(self.solutions.get((benchmark, name), []), trace)
        workload, case = self._case(
            trace["workload"].required(), operation, harness is evaluations.SOL
        )
        environment = evaluations.environment_spec(evaluation["environment"], self.bundle)
        device = f"{environment['hardware']['product']} (trace-reported software)"
        date = evaluation["timestamp"] or fact(self.bundle, "observed_at")
        if not date:
            raise missing(self.bundle, trace.where, "observed_at")
        spec = {
            "implementationDigest": add_implementation(
                writer, name, solution, operation.digest, operation.dtypes
            ),
            "workloadDigest": workload,
            "protocolDigest": writer.add(kinds.PROTOCOL, harness.protocol, labelled(harness.title)),
            "environmentDigest": writer.environment(environment, device),
            "observedAt": instant(date),
            **evaluations.outcome(evaluation, {"source": harness.source, "benchmark": benchmark}),
            **stated({"evidence": writer.log_evidence(evaluation["log"].content())}),
        }
        if "correctness" in spec:
            spec["correctness"]["comparator"] = case["correctness"]["comparator"]
        completeness = 0
        if operation.spec:
            completeness += WITH_DEFINITION
        if solution:
            completeness += WITH_SOLUTION
        details = RunDetails(origin=self._origin(spec, name, case), completeness=completeness)
        writer.commit_run(spec, labelled(f"{name} · {benchmark}"), details)


def read(files: list[InputFile], bundle: Bundle) -> None:
    reader = TraceReader(bundle)
    # Definitions and solutions first, since a trace may come before those that it names.
    context = [f for f in files if json_with_keys(f, "outputs") or json_with_keys(f, "sources")]
    for document in documents_quietly(context):
        for record in document.one_or_many():
            with bundle.collecting():
                reader.remember(record)
    for document in documents(files, bundle):
        for record in document.one_or_many():
            with bundle.collecting():
                reader.add(record)
