"""A bundle's runs, sorted into the series that they would belong to."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from runs.derived.stated import group_identity, run_columns
from runs.importers.bundle import Bundle
from runs.importers.entries import Entry, RunDetails
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest
from runs.models import Manifest, Project, Series
from runs.policy.groups import NO_METRIC
from runs.policy.names import implementation_name
from runs.policy.series import Identity, short_key

_PARTS = {
    "implementation": (kinds.IMPLEMENTATION,),
    "workload": kinds.WORKLOADS,
    "protocol": (kinds.PROTOCOL,),
    "environment": (kinds.ENVIRONMENT,),
}


@dataclass
class MeasuredCase:
    """What one series measures, with a bundle's runs of it."""

    implementation: str
    workload: ValidManifest
    protocol: ValidManifest
    environment: ValidManifest
    runs: list[ValidManifest] = field(default_factory=list)

    @property
    def operation_digest(self) -> str:
        return str(self.workload.spec["operationSpecDigest"])

    @property
    def values(self) -> list[float | None]:
        """None for a repetition that did not pass."""
        stated = map(run_columns, self.runs)
        return [each["value"] if each["status"] == "passed" else None for each in stated]


def manifests_among(bundle: Bundle, digests: set[str], *allowed: str) -> dict[str, ValidManifest]:
    """From the bundle, else as they are held."""
    found = {d: entry.manifest for d in digests if (entry := bundle.get(d, *allowed))}
    held = Manifest.objects.filter(digest__among=digests - found.keys(), kind__in=allowed)
    return found | {manifest.digest: manifest.valid for manifest in held}


def _case_key(project: Project, code: ValidManifest, workload: str) -> str:
    """Without the revision and the source, which change from commit to commit."""
    entry = code.spec["callable"]
    symbol = re.sub(f"^({re.escape(project.slug)}(::|$))+", "", entry.get("symbol", ""))
    return short_key(code.metadata["name"], symbol, entry.get("path", ""), workload)


def cases_of(
    bundle: Bundle, runs: Iterable[Entry[RunDetails]], project: Project, branch: str
) -> dict[Identity, MeasuredCase]:
    """A run that names a manifest which is neither in the bundle nor held is an error."""
    runs = list(runs)
    named = {
        part: manifests_among(bundle, {r.manifest.spec[f"{part}Digest"] for r in runs}, *allowed)
        for part, allowed in _PARTS.items()
    }
    cases: dict[Identity, MeasuredCase] = {}
    for run in runs:
        parts = {part: named[part].get(run.manifest.spec[f"{part}Digest"]) for part in _PARTS}
        for part in (part for part, manifest in parts.items() if not manifest):
            message = f"names no {part} that is held or sent with it, so its series is unknown"
            bundle.error(run.where.at("spec", f"{part}Digest"), message)
        found = [manifest for manifest in parts.values() if manifest]
        if len(found) == len(parts):
            code, workload, protocol, environment = found
            group = group_identity(run.manifest)
            identity = Identity(_case_key(project, code, group.workload), *group[1:])
            name = implementation_name(code.spec, code.metadata)
            case = MeasuredCase(name, workload, protocol, environment)
            cases.setdefault(identity, case).runs.append(run.manifest)
    _place_failures(cases, project, branch)
    return cases


def _place_failures(cases: dict[Identity, MeasuredCase], project: Project, branch: str) -> None:
    """A failed run has no metric. It joins a series of its set-up, first one with no result."""
    failed = [identity for identity in cases if identity.metric == NO_METRIC]
    stored = Series.objects.filter(
        project=project, branch=branch, case_key__among={each.case_key for each in failed}
    ).values_list("case_key", "protocol__manifest", "environment__manifest", "metric")
    siblings = defaultdict(list)
    for each in (*map(Identity._make, stored.order_by("id")), *cases):
        if each.metric != NO_METRIC:
            siblings[each._replace(metric=NO_METRIC)].append(each)
    for identity in failed:
        if not siblings[identity]:
            continue
        failure = cases.pop(identity)
        without_result = [each for each in siblings[identity] if each not in cases]
        if without_result:
            cases[without_result[0]] = failure
        else:
            cases[siblings[identity][0]].runs += failure.runs
