"""Everything that is known about one run, for its page and its JSON."""

from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet

from runs.models import Artifact, Run, load_manifests
from runs.models.prepared import prepared
from runs.policy.evidence import artifact_refs

_LATENCY_ORDER = ("mean", "median", "minimum", "p05", "p95", "maximum", "mad")


class Attachment(NamedTuple):
    role: str
    digest: str
    uri: str
    file_name: str
    size_bytes: int | None
    artifact: Artifact | None


@prepared
def _artifacts(*digests: str) -> QuerySet[Artifact]:
    return Artifact.objects.defer("content").filter(digest__in=digests)


class Dossier:
    """Takes a run fetched `with_setup()`."""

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
        """A dossier that `ingest` accepts; parts that are not held are left out."""
        parts = {"run": self.run, "protocol": self.protocol, "environment": self.environment}
        return {name: part.manifest.document for name, part in parts.items() if part}

    @property
    def not_held(self) -> list[str]:
        parts = ("implementation", "workload", "operation", "protocol", "environment")
        return [name for name in parts if getattr(self, name) is None]

    @property
    def source_metrics(self) -> dict[str, float]:
        return self.spec.get("sourceNative", {}).get("metrics", {})

    @property
    def policy(self) -> dict[str, Any]:
        """What the workload requires of a correct output."""
        return self.workload.spec["correctness"] if self.workload else {}

    @property
    def comparator(self) -> str:
        by_protocol = self.protocol.spec.get("correctness", {}) if self.protocol else {}
        stated = self.spec.get("correctness") or self.policy or by_protocol
        return stated.get("comparator", "")

    @property
    def correctness_statement(self) -> str:
        if self.run.status != "passed":
            return f"It did not pass: the source reports “{self.run.get_status_display()}”."
        if self.comparator == "none":
            return (
                "Correctness was not checked. The tool timed the code without testing its output."
            )
        tolerances = set(self.policy) - {"comparator", "description"}
        errors = set(self.spec.get("correctness", {})) - {"comparator"}
        if tolerances and errors:
            return (
                "It passed, and the source states both the tolerances and the errors it measured."
            )
        if tolerances:
            return "It passed within stated tolerances. The errors measured were not published."
        if errors:
            return "It passed, with the errors below. The source published no tolerances."
        unheld = "" if self.workload else " with this run"
        return (
            f"The source says only that it passed. It published no tolerances or measured errors"
            f"{unheld}, so how strict that check was is unknown."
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
            named.insert(
                0, Attachment("Source code", source["contentDigest"], "", name, size, None)
            )
        found = _artifacts(*(each.digest for each in named)) if named else []
        held = {artifact.digest: artifact for artifact in found}
        return [
            each._replace(
                artifact=artifact,
                uri=artifact.uri or each.uri,
                size_bytes=each.size_bytes or artifact.size_bytes,
            )
            if (artifact := held.get(each.digest))
            else each
            for each in named
        ]

    @property
    def license(self) -> str:
        """The implementation's own, else the one that its source file is published under."""
        if self.implementation and self.implementation.license:
            return self.implementation.license
        code = [each.artifact for each in self.attachments if each.role == "Source code"]
        return code[0].license if code and code[0] else ""
