"""A measurement as runs: one for each implementation in each case, the reference too."""

import json
from statistics import quantiles

from runs.importers.bundle import Bundle
from runs.importers.entries import WITH_DEFINITION, WITH_SOLUTION, Details, RunDetails
from runs.importers.files import InputFile
from runs.importers.formats.measure import specs
from runs.importers.formats.measure.schema import (
    Case,
    Code,
    Measurement,
    Result,
    parse_measurement,
)
from runs.importers.formats.measure.specs import Spec
from runs.importers.results import definitions
from runs.importers.results.dates import instant
from runs.importers.results.facts import fact
from runs.importers.results.nodes import Node, documents
from runs.importers.results.spelling import labelled, listed, stated
from runs.importers.results.writer import Writer
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput, Where
from runs.policy import measuring
from runs.policy.workloads import sizes

_REFERENCES = "Reference implementations"
_UNATTRIBUTED = "Unattributed measurements"


def read(files: list[InputFile], bundle: Bundle) -> None:
    writer = Writer(bundle)
    for document in documents(files, bundle):
        with bundle.collecting():
            measurement = parse_measurement(document.value, document.where)
            _Reader(measurement, document.where, writer).add_runs()


class _Reader:
    def __init__(self, measurement: Measurement, where: Where, writer: Writer) -> None:
        self.measurement, self.where, self.writer = measurement, where, writer
        self.name = measurement["problem"]["name"]
        self.operation = specs.operation_spec(measurement, where)
        self.observed_at = instant(Node(measurement["observedAt"], where.at("observedAt")))

    def add_runs(self) -> None:
        for number, case in enumerate(self.measurement["cases"]):
            for index, result in enumerate(case["results"]):
                if self.writer.bundle.wants(self.name, result["implementation"]):
                    self._add_run(case, self.where.at("cases", number), index)

    def _add_run(self, case: Case, where: Where, index: int) -> None:
        writer, device, result = self.writer, self.measurement["device"], case["results"][index]
        writer.begin(where.at("results", index))
        operation = self._add_operation()
        workload = specs.workload_spec(self.measurement, case, self.operation, operation, where)
        title = " · ".join(filter(None, [self.name, listed(sizes(workload["axes"]))]))
        environment = specs.environment_spec(device)
        protocol_title = f"{measuring.HARNESS} {measuring.VERSION}"
        spec = {
            "implementationDigest": self._add_implementation(index, operation),
            "workloadDigest": writer.add(kinds.CASE, workload, labelled(title)),
            "protocolDigest": writer.add(
                kinds.PROTOCOL, specs.protocol_spec(device), labelled(protocol_title)
            ),
            "environmentDigest": writer.environment(
                environment, environment["hardware"]["product"]
            ),
            "observedAt": self.observed_at,
            "status": result["status"],
            "sourceNative": {"source": measuring.SOURCE, "benchmark": self.name},
        }
        if result["status"] == "passed":
            self._add_times(spec, result, case["results"][0] if index else None)
            checked = {"comparator": workload["correctness"]["comparator"]}
            spec["correctness"] = checked | stated({"maximumRelativeError": result.get("error")})
        else:
            spec |= stated({"evidence": writer.log_evidence(result.get("reason", ""))})
        # An owner's batch may give the run another digest, and the origin knows it again.
        origin = specs.digest_of_spec(kinds.RUN, spec)[-32:]
        details = RunDetails(origin=origin, completeness=WITH_DEFINITION + WITH_SOLUTION)
        writer.commit_run(spec, labelled(f"{result['implementation']} · {title}"), details)

    def _add_operation(self) -> str:
        definition = self.measurement["problem"].get("definition", {}) | {"name": self.name}
        described = Node(definition, self.where.at("problem", "definition"))
        return definitions.add_operation(self.writer, described, self.operation, self._add_text())

    def _add_text(self) -> tuple[str, ...]:
        """The digest of the problem's text, unless the file leaves the reference's code out."""
        reference = self.measurement["implementations"][0]
        if "text" not in reference["source"]:
            return ()
        self._add_source(reference, self.where.at("implementations", 0, "source"))
        definition = self.measurement["problem"].get("definition")
        if definition is None:
            return (reference["source"]["digest"],)
        whole = {"name": self.name} | definition | {"reference": reference["source"]["text"]}
        return (definitions.add_text(self.writer, whole, reference.get("license", "")),)

    def _add_implementation(self, index: int, operation: str) -> str:
        code = self.measurement["implementations"][index]
        self._add_source(code, self.where.at("implementations", index, "source"))
        if index == 0 or code["interface"] == measuring.COMPILED:
            project = _REFERENCES
        else:
            project = self.measurement.get("project") or fact(self.writer.bundle, "project").text(
                _UNATTRIBUTED
            )
        spec = specs.implementation_spec(code, self.operation, operation)
        # Every operation has a reference, and an implementation's page goes by its slug.
        slug = f"{code['name']} {self.name}"
        details = Details(project_slug=self.writer.project(project))
        return self.writer.add(kinds.IMPLEMENTATION, spec, labelled(code["name"], slug), details)

    def _add_source(self, code: Code, where: Where) -> None:
        source = code["source"]
        if "text" in source:
            held = self.writer.source(source["text"], code["path"], code.get("license", ""))
            if held["contentDigest"] != source["digest"]:
                message = "is not the code that was measured: it has another digest"
                raise InvalidInput.at(where.at("text"), message)

    def _add_times(self, spec: Spec, result: Result, reference: Result | None) -> None:
        """`reference` is None for the reference's own run."""
        samples = result["samples"]
        raw = {"unit": "ns", "processes": samples}
        if reference:
            raw["reference"] = reference["samples"]
            speedup = measuring.speedup_of(samples, reference["samples"])
            spec["sourceNative"]["metrics"] = {
                "reference_ns": round(measuring.time_of(reference["samples"]).value),
                "speedup": round(speedup.value, 6),
                "speedup_low": round(speedup.low, 6),
                "speedup_high": round(speedup.high, 6),
            }
        time = measuring.time_of(samples)
        assert time.low is not None
        assert time.high is not None
        calls = [call for process in samples for call in process]
        twentieths = quantiles(calls, n=20, method="inclusive")
        spec["timing"] = {
            "primaryStatistic": "median",
            "samples": len(calls),
            "rawSamples": self.writer.samples(json.dumps(raw)),
            "latencyNs": {
                "median": round(time.value),
                "confidence95": [round(time.low), round(time.high)],
                "minimum": min(calls),
                "p05": round(twentieths[0]),
                "p95": round(twentieths[-1]),
                "maximum": max(calls),
            },
        }
