"""What a community submission may do: add new runs under its own source, and nothing else."""

from dataclasses import replace
from typing import Any

from django.db.models import Count, Q

from runs.actions.export.public import withdrawn_implementations
from runs.actions.publish.matching import RunEntry, match_runs
from runs.actions.publish.run_rows import source_slug
from runs.importers.bundle import ARTIFACTS, BOUNDS, Bundle
from runs.importers.entries import AS_PUBLISHED, Details, Entry, RunDetails, SourceInfo
from runs.importers.sources import BUILT_IN, LOCAL
from runs.manifests import kinds
from runs.manifests.manifest import envelope
from runs.manifests.problems import Where
from runs.models import (
    Artifact,
    ComparisonGroup,
    Implementation,
    Manifest,
    Run,
    RunArtifact,
    Source,
    Workload,
)
from runs.policy.evidence import artifact_refs
from runs.policy.names import slugify

LEADERBOARD = "leaderboard"
_WAITING: dict[tuple[str, ...], list[tuple[Any, str]]] = {
    (kinds.OPERATION,): [(Workload, "operation"), (Implementation, "operation")],
    kinds.WORKLOADS: [(ComparisonGroup, "workload")],
    (kinds.IMPLEMENTATION,): [(Run, "implementation")],
    (kinds.PROTOCOL,): [(ComparisonGroup, "protocol")],
    (kinds.ENVIRONMENT,): [(ComparisonGroup, "environment")],
}


def confine(bundle: Bundle, community: SourceInfo) -> None:
    """Refuses what is not allowed, and files the rest under the community's source."""
    if set(bundle.sources) - set(BUILT_IN) or "catalog" in bundle.formats.values():
        bundle.error(
            next(iter(bundle.formats)), "defines sources, which only a curator's import may do"
        )
    bundle.sources = {community.slug: community}
    _confine_runs(bundle, community)
    _confine_projects(bundle, community)
    _refuse_filling_in(bundle)
    for entry in list(bundle.each(kinds.IMPLEMENTATION)):
        code = entry.manifest.spec.get("source", {}).get("contentDigest", "")
        if code and withdrawn_implementations().filter(source_digest=code).exists():
            _refuse(bundle, entry, "would make public again what was withdrawn")
    for entry in list(bundle.each(kinds.OPERATION)):
        held = Manifest.objects.filter(digest=entry.manifest.digest).exists()
        _rewrite(bundle, entry, Details() if held else replace(entry.details, slug=""))
    for bounds in list(bundle.each(BOUNDS)):
        bundle.spool.remove(BOUNDS, bounds.workload_digest)
        bundle.skip("bounds, which only a curator's import may set")
    for artifact in list(bundle.each(ARTIFACTS)):
        named_before = Implementation.objects.filter(source_digest=artifact.digest)
        if named_before.exists() or Artifact.objects.filter(digest=artifact.digest).exists():
            bundle.spool.remove(ARTIFACTS, artifact.digest)


def _rewrite(bundle: Bundle, entry: Entry[Any], details: Details | RunDetails) -> None:
    bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)
    bundle.put(entry.manifest, entry.where, details)


def _refuse(bundle: Bundle, entry: Entry[Any], attempt: str) -> None:
    bundle.error(entry.where, f"{attempt}, which only a curator's import may do")
    bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)


def _poses_as(entry: RunEntry, community: SourceInfo) -> str:
    slug = source_slug(entry)
    source = Source.objects.filter(slug=slug).first() or BUILT_IN.get(slug)
    if source is None or slug in (LOCAL, community.slug):
        return ""
    # An importer names the tool that wrote a file. That is not the submitter's claim.
    by_importer = entry.details.completeness < AS_PUBLISHED and source.kind != LEADERBOARD
    return "" if by_importer else source.name


def _attempt(entry: RunEntry, community: SourceInfo, replaces: bool) -> str:
    spec, details = entry.manifest.spec, entry.details
    if name := _poses_as(entry, community):
        return f"names the source “{name}”"
    if replaces or details.retraction_reason or details.supersedes:
        return "would retract or supersede a run"
    groups = ComparisonGroup.objects.filter(
        **{
            f"{part}_digest": spec[f"{part}Digest"]
            for part in ("workload", "protocol", "environment")
        }
    )
    if Run.objects.filter(group__in=groups, source__kind=LEADERBOARD).exists():
        return "would join a leaderboard's group"
    if "sourceNative" in spec and groups.filter(source_native=False, size__gt=0).exists():
        return "would make a strict group source-native, and so change its ties"
    logs = [ref["digest"] for ref in artifact_refs(spec).values()]
    unlisted_logs = (
        RunArtifact.objects.filter(digest__in=logs)
        .values("digest")
        .annotate(listed=Count("id", filter=Q(run__withdrawn_at=None)))
    )
    withdrawn_code = withdrawn_implementations().filter(manifest=spec["implementationDigest"])
    if unlisted_logs.filter(listed=0).exists() or withdrawn_code.exists():
        return "would make public again what was withdrawn"
    return ""


def _confine_runs(bundle: Bundle, community: SourceInfo) -> None:
    for chunk in list(bundle.chunks(kinds.RUN)):
        matches = match_runs(chunk)
        new = {entry.manifest.digest for entry in matches.new}
        for entry in chunk:
            digest, stated = entry.manifest.digest, entry.details
            if attempt := _attempt(entry, community, digest in matches.replaces):
                _refuse(bundle, entry, attempt)
                continue
            kept = RunDetails(
                community.slug, origin=stated.origin, completeness=stated.completeness
            )
            _rewrite(
                bundle,
                entry,
                replace(kept, suspicious=stated.suspicious) if digest in new else kept,
            )


def _confine_projects(bundle: Bundle, community: SourceInfo) -> None:
    """A submitter's projects carry their name, so none can be or pass for another's."""
    named = {entry.details.slug: entry.manifest.spec for entry in bundle.each(kinds.PROJECT)}
    only_project = next(iter(named)) if len(named) == 1 else ""
    for slug in named:
        bundle.spool.remove(kinds.PROJECT, slug)
    for entry in list(bundle.each(kinds.IMPLEMENTATION)):
        if Manifest.objects.filter(digest=entry.manifest.digest).exists():
            _rewrite(bundle, entry, Details())
            continue
        slug, spec = community.slug, {"name": community.name}
        if (stated := entry.details.project_slug or only_project) in named:
            slug = slugify(f"{community.slug} {stated}")
            spec = named[stated] | {"name": f"{named[stated]['name']}, by {community.name}"}
        own = envelope(kinds.PROJECT, spec, {"name": slug})
        bundle.add(own, Where("submitter"), details=Details(slug))
        _rewrite(bundle, entry, Details(name=entry.details.name, project_slug=slug))


def _refuse_filling_in(bundle: Bundle) -> None:
    """A manifest's names are not hashed, so supplying a missing one would label others' runs."""
    for shelves, links in _WAITING.items():
        for entry in list(bundle.each(*shelves)):
            for model, link in links:
                waiting = {link: None, f"{link}_digest": entry.manifest.digest}
                if model.objects.filter(**waiting).exists():
                    _refuse(bundle, entry, "would fill in what published results refer to")
                    break
