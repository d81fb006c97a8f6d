"""What the index would know once a bundle is published: its own manifests and the stored ones."""

from functools import lru_cache
from typing import Any

from django.db.models import Q

from runs.derived.floors import definitions
from runs.importers.bundle import BOUNDS, Bundle
from runs.manifests import kinds
from runs.models import ComparisonGroup, Manifest, Operation, Run, Workload
from runs.policy import workloads
from runs.policy.environments import device_of
from runs.policy.evidence import has_source
from runs.policy.groups import GroupIdentity
from runs.policy.names import implementation_name, readable_name
from runs.policy.plausibility import Physics
from runs.policy.work import Definition


class FutureIndex:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.manifest = lru_cache(maxsize=1024)(self._manifest)
        self.definition = lru_cache(maxsize=1024)(self._definition)
        self.physics = lru_cache(maxsize=1024)(self._physics)

    def _manifest(self, digest: str, *of_kinds: str) -> Any:
        entry = self.bundle.get(digest, *of_kinds)
        if entry:
            return entry.manifest
        return Manifest.objects.filter(digest=digest, kind__in=of_kinds).first()

    def _physics(self, identity: GroupIdentity) -> Physics:
        workload = self.manifest(identity.workload, *kinds.WORKLOADS)
        environment = self.manifest(identity.environment, kinds.ENVIRONMENT)
        stated = self.bundle.spool.get(BOUNDS, identity.workload)
        stored = Workload.objects.filter(manifest=identity.workload)
        bounds = stated.cases if stated else stored.values_list("bounds", flat=True).first()
        setup = environment.spec if environment else None
        if not workload:
            return Physics.of(None, bounds, setup, None)
        operation = self.definition(workload.spec["operationSpecDigest"])
        return Physics.of(workload.spec, bounds, setup, operation)

    def _definition(self, digest: str) -> Definition | None:
        """A stored one keeps its name, whatever the bundle calls it."""
        stored = definitions([digest])
        if stored:
            return stored[digest]
        entry = self.bundle.get(digest, kinds.OPERATION)
        return Definition(entry.manifest.spec, entry.manifest.metadata["name"]) if entry else None

    def informed_groups(self) -> list[int]:
        """The stored groups whose runs may be judged otherwise, once more is known."""
        bounded = {bounds.workload_digest for bounds in self.bundle.each(BOUNDS)}
        groups = ComparisonGroup.objects.filter(
            Q(operation=None) | Q(environment=None) | Q(workload_digest__among=bounded)
        )
        return [
            group_id
            for group_id, workload, environment, operation in groups.values_list(
                "id", "workload_digest", "environment_digest", "workload__operation_digest"
            )
            if workload in bounded
            or self.bundle.get(workload, *kinds.WORKLOADS)
            or self.bundle.get(environment, kinds.ENVIRONMENT)
            or (operation and self.bundle.get(operation, kinds.OPERATION))
        ]

    def has_source(self, digest: str) -> bool:
        implementation = self.manifest(digest, kinds.IMPLEMENTATION)
        return bool(implementation) and has_source(implementation.spec)

    def implementation_name(self, run: Run) -> str:
        if run.implementation:
            return run.implementation.name
        by = self.manifest(run.implementation_digest, kinds.IMPLEMENTATION)
        return implementation_name(by.spec, by.metadata) if by else run.name

    def names(self, identity: GroupIdentity) -> dict[str, str | None]:
        workload = self.manifest(identity.workload, *kinds.WORKLOADS)
        environment = self.manifest(identity.environment, kinds.ENVIRONMENT)
        names: dict[str, str | None] = dict.fromkeys(("operation", "workload", "hardware"))
        if workload:
            names["operation"] = self._operation_name(workload.spec["operationSpecDigest"])
            names["workload"] = workloads.summary(workload.spec)
        if environment:
            names["hardware"] = device_of(environment.spec).product
        return names

    def _operation_name(self, digest: str) -> str | None:
        stored = Operation.objects.filter(manifest=digest).first()
        if stored:
            return stored.name
        entry = self.bundle.get(digest, kinds.OPERATION)
        return readable_name(entry.details.name or entry.manifest.title) if entry else None
