"""From one row of a tool that states no signature to its run and all that the run names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.entries import WITH_SOLUTION, Details, RunDetails, origin_key
from runs.importers.files import InputFile
from runs.importers.readings.groups import AddedRun
from runs.importers.results.dates import instant
from runs.importers.results.facts import fact, missing
from runs.importers.results.figures import Figure, measured
from runs.importers.results.nodes import Node
from runs.importers.results.set_up import Facts
from runs.importers.results.spelling import (
    labelled,
    listed,
    names_a_device,
    split_parameters,
    stated,
)
from runs.importers.results.writer import Writer, placeholder_operation
from runs.importers.sources import BUILT_IN
from runs.manifests import kinds
from runs.manifests.problems import Where
from runs.policy.gpus import CPU, identify
from runs.policy.names import UNNAMED, readable_name, slugify
from runs.policy.workloads import UNKNOWN

UNCHECKED = "none"


@dataclass(frozen=True)
class Method:
    harness: str
    statistic: str
    timer: str = "harness_reported"
    version: str = ""
    notes: str = ""


@dataclass(frozen=True)
class Code:
    """What was timed. Facts fill in what is blank, then `default_project` does."""

    name: str = ""
    project: str = ""
    version: str = ""
    commit: str = ""
    repository: str = ""
    license: str = ""
    language: str = UNKNOWN
    path: str = ""
    source: str = ""
    # Whatever else tells this code from other code of the same name.
    tuning: str = ""
    default_project: str = ""
    # The project that lists it when there is no other. No digest depends on it.
    listed_under: str = ""
    listed_slug: str = ""
    # False for code that is not the uploader's, such as a baseline beside their own results.
    takes_facts: bool = True


class SourceFile(NamedTuple):
    name: str
    language: str
    text: str


@dataclass
class Result:
    where: Where
    benchmark: str
    method: Method
    code: Code = field(default_factory=Code)
    # Whole numbers become axes; the other parameters, and all qualifiers, split the operation.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    qualifiers: Mapping[str, str] = field(default_factory=dict)
    title: str = ""
    family: str = ""
    other_names: Sequence[str] = ()
    status: str = "passed"
    # The first is the one that is ranked. A run that did not pass keeps none.
    figures: Sequence[Figure] = ()
    comparator: str = UNCHECKED
    gpu: str = ""
    # The host's processor. It is the device if the file says so, or if no GPU is known.
    cpu: str = ""
    ran_on_cpu: bool = False
    hardware: Mapping[str, Any] = field(default_factory=dict)
    software: Mapping[str, Any] = field(default_factory=dict)
    date: Node | None = None
    date_order: str = ""
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    log: str = ""
    note: str = ""
    suspicious: str = ""
    compiled: bool | None = None
    external_id: str = ""
    # What people call the benchmark, where that is not what identifies it.
    name: str = ""
    # In place of the batch's, since a table may have facts of its own.
    set_up_facts: Facts | None = None
    # Code that came in a file of its own. The run then supersedes a copy that came without.
    source_file: SourceFile | None = None


class _Naming(NamedTuple):
    """The fields of a `Result` that name its operation."""

    benchmark: str
    name: str
    title: str
    family: str


class _AddedCase(NamedTuple):
    digest: str
    title: str
    axes: dict[str, int]
    # The axes in print.
    sizes: str
    operation: str
    operation_title: str


class Builder:
    def __init__(self, bundle: Bundle, source: str) -> None:
        self.bundle, self.source = bundle, source
        self.writer = Writer(bundle)
        self._fact: Callable[[str], str] = cache(lambda name: fact(bundle, name).text(""))

    def add(self, result: Result) -> AddedRun | None:
        """None if `--only` leaves it out. Raises InvalidInput."""
        if not self.bundle.wants(result.benchmark, result.name, result.title, *result.other_names):
            return None
        self.writer.begin(result.where)
        gpu = result.gpu if names_a_device(result.gpu) else ""
        if not gpu and not result.ran_on_cpu:
            gpu = self._fact("gpu")
        date = result.date or fact(self.bundle, "observed_at")
        needed = {"gpu": gpu or result.cpu, "observed_at": date}
        absent = [name for name, value in needed.items() if not value]
        if absent:
            raise missing(self.bundle, result.where, *absent)
        # Most results share each of these parts with many others.
        once = self.writer.once
        naming = _Naming(result.benchmark, result.name, result.title, result.family)
        case = once(self._case, naming, result.parameters, result.qualifiers, result.comparator)
        name = result.code.name or self._fact("implementation") or UNKNOWN
        if result.source_file or result.code.source:
            # Programs are too large to remember.
            implementation = self._implementation(
                result.code, name, case.operation, result.source_file
            )
        else:
            implementation = once(self._implementation, result.code, name, case.operation, None)
        protocol = once(self._protocol, result.method)
        environment = once(
            self._environment,
            gpu,
            result.cpu,
            result.hardware,
            result.software,
            result.set_up_facts,
        )
        spec = {
            "implementationDigest": implementation,
            "workloadDigest": case.digest,
            "protocolDigest": protocol,
            "environmentDigest": environment,
            "observedAt": instant(date, result.date_order or self._fact("date_order")),
            **self._outcome(result),
        }
        metadata = labelled(f"{_shown(name)} · {case.title}", description=result.note[:2000])
        origin = _origin(result, spec, name, case.axes)
        completeness = WITH_SOLUTION if result.source_file else 0
        details = RunDetails(
            suspicious=result.suspicious,
            compiled=result.compiled,
            origin=origin,
            completeness=completeness,
        )
        self.writer.commit_run(spec, metadata, details)
        is_checked = result.comparator != UNCHECKED
        device = gpu or result.cpu
        return AddedRun(spec, _shown(name), case.operation_title, case.sizes, device, is_checked)

    def _operation(
        self, naming: _Naming, settings: dict[str, str], axes: tuple[str, ...]
    ) -> tuple[str, str]:
        """Returns its digest and title."""

        def described(name: str) -> str:
            return f"{name} ({listed(settings)})" if settings else name

        title = naming.title or described(readable_name(naming.name or naming.benchmark))
        spec = placeholder_operation(
            described(naming.benchmark), naming.family or naming.benchmark, axes
        )
        return self.writer.add(kinds.OPERATION, spec, labelled(title)), title

    def _case(
        self,
        naming: _Naming,
        parameters: Mapping[str, Any],
        qualifiers: Mapping[str, str],
        comparator: str,
    ) -> _AddedCase:
        axes, others = split_parameters(parameters)
        operation, operation_title = self.writer.once(
            self._operation, naming, {**others, **qualifiers}, tuple(sorted(axes))
        )
        spec = {
            "operationSpecDigest": operation,
            "axes": axes,
            "tensors": {},
            "correctness": {"comparator": comparator},
        }
        sizes = listed(axes)
        title = " · ".join(filter(None, [operation_title, sizes]))
        digest = self.writer.add(kinds.CASE, spec, labelled(title))
        return _AddedCase(digest, title, axes, sizes, operation, operation_title)

    def _implementation(
        self, code: Code, name: str, operation: str, file: SourceFile | None
    ) -> str:
        given = self._fact if code.takes_facts else lambda name: ""
        project = code.project or given("project") or code.default_project
        repository = code.repository or given("repository")
        version = code.version or given("version")
        # Only the spec is hashed, so two projects' `triton` must differ there.
        symbol = "::".join(filter(None, [project, name, code.tuning]))
        licence = code.license or given("license")
        spec = {
            "projectRevision": stated(
                {"repository": repository, "commit": code.commit, "version": version}
            ),
            "operation": {"specDigest": operation},
            "callable": stated({"language": code.language, "path": code.path, "symbol": symbol}),
            "support": {"hardwareArchitectures": [UNKNOWN], "dtypes": []},
            "licensing": stated({"declared": licence}),
        }
        if file:
            spec["callable"] |= {"language": file.language, "path": file.name}
            spec["source"] = self.writer.source(file.text, file.name, licence)
        elif code.source:
            file_name = slugify(name) + (".py" if code.language == "python" else ".txt")
            spec["source"] = self.writer.source(code.source, file_name, licence)
        project = (
            project or code.listed_under or f"Unattributed {BUILT_IN[self.source].name} results"
        )
        slug = self.writer.once(self.writer.project, project, code.listed_slug)
        details = Details(project_slug=slug)
        return self.writer.add(kinds.IMPLEMENTATION, spec, labelled(_shown(name)), details)

    def _protocol(self, method: Method) -> str:
        family = self.source.replace("-", "_")
        spec = {
            "harness": stated({"name": method.harness, "version": method.version}),
            "measurement": {"timer": method.timer, "primaryStatistic": method.statistic},
            "comparability": stated({"family": family, "notes": method.notes}),
        }
        title = f"{method.harness} {method.version}".strip()
        return self.writer.add(kinds.PROTOCOL, spec, labelled(title))

    def _environment(
        self,
        gpu: str,
        cpu: str,
        hardware: Mapping[str, Any],
        software: Mapping[str, Any],
        facts: Facts | None,
    ) -> str:
        device = identify(gpu or cpu)
        known = {"vendor": device.vendor, "product": device.product}
        known["architecture"] = device.architecture if gpu else CPU
        spec = {"hardware": known | stated(hardware), "software": stated(software)}
        return self.writer.environment(spec, device.product, facts)

    def _outcome(self, result: Result) -> dict[str, Any]:
        native = {"source": self.source, "benchmark": result.benchmark}
        native["externalId"] = result.external_id
        spec = {
            "status": result.status,
            "sourceNative": stated(native | {"metrics": stated(result.metrics)}),
            "evidence": self.writer.log_evidence(result.log),
        }
        if result.status == "passed":
            spec |= measured(*result.figures)
            spec["correctness"] = {"comparator": result.comparator}
        return stated(spec)


def each_file(
    source: str, read_file: Callable[[InputFile, Builder], None]
) -> Callable[[list[InputFile], Bundle], None]:
    """The `read` of a format whose files stand alone. An error in one does not stop the others."""

    def read(files: list[InputFile], bundle: Bundle) -> None:
        builder = Builder(bundle, source)
        for file in files:
            with bundle.collecting():
                read_file(file, builder)

    return read


def _shown(name: str) -> str:
    return UNNAMED if name == UNKNOWN else name


def _origin(result: Result, spec: dict[str, Any], name: str, axes: dict[str, int]) -> str:
    """Dates are often supplied and values rounded, so all that tells two rows apart counts."""
    code = result.code
    variant = (
        [spec[f"{part}Digest"] for part in ("workload", "protocol", "environment")],
        [code.project, code.default_project, code.version, code.commit, code.path, code.tuning],
        [result.status, spec.get("timing"), spec.get("measurements"), spec.get("evidence")],
    )
    return origin_key(spec, None, name, axes, ascii(variant))
