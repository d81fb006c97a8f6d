"""Everything that is known about one run, for its page and its JSON."""

from functools import cached_property
from typing import Any, NamedTuple

from runs.importers.formats.measure.specs import limits_in
from runs.models import Artifact, Run, load_manifests
from runs.policy import kernelbench
from runs.policy.availability import NamedFile, is_web_address
from runs.policy.evidence import artifact_refs
from runs.policy.workloads import UNCHECKED_COMPARATORS

SOURCE_CODE = "Source code"
_LATENCY_ORDER = ("mean", "median", "minimum", "p05", "p95", "maximum", "mad")
_ARTIFACTS = Artifact.objects.defer("content")


class Attachment(NamedTuple):
    role: str
    digest: str
    uri: str
    file_name: str
    size_bytes: int | None
    artifact: Artifact | None

    @property
    def file(self) -> NamedFile:
        stored = self.artifact.as_named_file if self.artifact else NamedFile()
        return stored._replace(uri=self.uri)

    def filled_from(self, artifact: Artifact | None) -> "Attachment":
        """With the address and size of the stored file, where the manifest gives none to use."""
        if artifact is None:
            return self
        uri = self.uri if is_web_address(self.uri) else artifact.uri or self.uri
        size = self.size_bytes or artifact.size_bytes
        return self._replace(artifact=artifact, uri=uri, size_bytes=size)


def _norm_check(comparator: str) -> str:
    """What a comparator of our own protocol requires. Empty for any other."""
    try:
        limits, cap = limits_in(comparator)
    except ValueError:
        # Anyone may name a comparator.
        return ""
    if not limits:
        return ""
    allowed = " or ".join(f"{limit:g}" for limit in limits)
    by_output = ", depending on the output" if len(limits) > 1 else ""
    capped = "" if cap is None else f" No element could be off by more than {cap:g}."
    return (
        f"The error’s norm had to be at most {allowed} times that of the reference’s "
        f"result{by_output}.{capped}"
    )


class Dossier:
    """Takes a run as `find_run` gives it."""

    def __init__(self, run: Run) -> None:
        self.run, self.group = run, run.group
        self.implementation, self.operation = run.implementation, run.operation
        self.workload, self.protocol = self.group.workload, self.group.protocol
        self.environment = self.group.environment
        load_manifests(
            run, self.implementation, self.operation, self.workload, self.protocol, self.environment
        )
        self.spec = run.spec

    @property
    def manifests(self) -> dict[str, Any]:
        """A dossier that `ingest` accepts; parts that are not stored are left out."""
        parts = {"run": self.run, "protocol": self.protocol, "environment": self.environment}
        return {name: part.manifest.document for name, part in parts.items() if part}

    @property
    def missing(self) -> list[str]:
        parts = ("implementation", "workload", "operation", "protocol", "environment")
        return [name for name in parts if getattr(self, name) is None]

    @property
    def source_metrics(self) -> dict[str, float]:
        return self.spec.get("sourceNative", {}).get("metrics", {})

    @property
    def policy(self) -> dict[str, Any]:
        """What the workload requires of a correct output."""
        return self.workload.spec["correctness"] if self.workload else {}

    @cached_property
    def comparator(self) -> str:
        by_protocol = self.protocol.spec.get("correctness", {}) if self.protocol else {}
        stated = self.spec.get("correctness") or self.policy or by_protocol
        return stated.get("comparator", "")

    @property
    def is_checked(self) -> bool:
        return self.comparator not in UNCHECKED_COMPARATORS

    @property
    def unknowns(self) -> str:
        """What its source leaves open, though it decides whether runs compare."""
        if not (self.operation and self.protocol):
            return ""
        return kernelbench.unknowns(self.operation.spec, self.protocol.spec)

    @cached_property
    def correctness_statement(self) -> str:
        if self.run.status != "passed":
            return f"It did not pass: the source reports “{self.run.get_status_display()}”."
        if not self.is_checked:
            return (
                "Correctness was not checked. The tool timed the code without testing its output."
            )
        tolerances = set(self.policy) - {"comparator", "description"}
        errors = set(self.spec.get("correctness", {})) - {"comparator"}
        by_norm = _norm_check(self.comparator)
        if by_norm:
            besides = " The problem’s own tolerances had to hold too." if tolerances else ""
            return f"It passed. {by_norm}{besides}"
        if tolerances and errors:
            return (
                "It passed, and the source states both the tolerances and the errors it measured."
            )
        if tolerances:
            return "It passed within stated tolerances. The errors measured were not published."
        if errors:
            return "It passed, with the errors below. The source published no tolerances."
        where = "" if self.workload else " with this run"
        return (
            f"The source says only that it passed. It published no tolerances or measured errors"
            f"{where}, so how strict that check was is unknown."
        )

    @property
    def measurements(self) -> list[dict[str, Any]]:
        timing = self.spec.get("timing", {})
        latency = timing.get("latencyNs", {})
        timed = [
            {
                "metric": "latency",
                "statistic": key,
                "unit": "ns",
                "value": latency[key],
                "sampleCount": timing.get("samples"),
            }
            for key in _LATENCY_ORDER
            if key in latency
        ]
        return timed + [{"sampleCount": None} | each for each in self.spec.get("measurements", [])]

    @cached_property
    def attachments(self) -> list[Attachment]:
        named = [
            Attachment(role, ref["digest"], ref["uri"], "", None, None)
            for role, ref in artifact_refs(self.spec).items()
        ]
        if self.implementation and (source := self.implementation.spec.get("source")):
            name, size = source.get("fileName", ""), source.get("sizeBytes")
            named.insert(0, Attachment(SOURCE_CODE, source["contentDigest"], "", name, size, None))
        if not named:
            return []
        found = _ARTIFACTS.filter(digest__in=[each.digest for each in named])
        stored = {artifact.digest: artifact for artifact in found}
        files = [each.filled_from(stored.get(each.digest)) for each in named]
        if self.implementation and self.implementation.source_digest:
            files[0] = files[0]._replace(uri=self.implementation.file_in(files[0].uri))
        return files
