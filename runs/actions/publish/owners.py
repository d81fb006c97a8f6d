"""Keeps owners apart. A digest belongs to one project, but anyone may call a kernel `Triton`."""

from typing import Any

from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.naming import project_ids
from runs.importers.bundle import Bundle
from runs.importers.entries import AS_PUBLISHED, Details, Entry
from runs.manifests import kinds
from runs.manifests.manifest import envelope
from runs.manifests.problems import printable
from runs.models import Implementation, Source
from runs.models.source import COMMUNITY


def keep_apart(bundle: Bundle, *, share_code: bool = True) -> None:
    """For an owner's batch, in which each implementation's details name the owner's project.

    One that is known only by its name gets that project's slug into its digest, if an importer
    made it or another project holds it. Without `share_code`, so does any that another holds.
    """
    made = {_named_by(run) for run in bundle.each(kinds.RUN) if _is_made(run)}
    moving, staying = set(), set()
    for chunk in bundle.chunks(kinds.IMPLEMENTATION):
        is_own = _held_by_own_project(chunk, Implementation.objects.all())
        for entry in chunk:
            digest, by_name = entry.manifest.digest, _is_known_by_name(entry.manifest.spec)
            if digest not in is_own:
                if by_name and digest in made:
                    moving.add(digest)
            elif not is_own[digest] and (by_name or not share_code):
                moving.add(digest)
            elif not is_own[digest]:
                staying.add(digest)
    _hash_with_projects(bundle, moving)
    _warn_of_holders(bundle, staying)


def keep_apart_from_submissions(bundle: Bundle) -> None:
    """For a curator's batch. A submission to 0.1.0 may hold the plain digest of a name."""
    if not Source.objects.filter(kind=COMMUNITY).exists():
        return
    submitted = Implementation.objects.filter(runs__source__kind=COMMUNITY).distinct()
    taken, moving = set(), set()
    for chunk in bundle.chunks(kinds.IMPLEMENTATION):
        taken |= {d for d, own in _held_by_own_project(chunk, submitted).items() if not own}
        held = (entry.manifest for entry in chunk if entry.manifest.digest in taken)
        moving |= {each.digest for each in held if _is_known_by_name(each.spec)}
    if moving:
        moving &= {_named_by(run) for run in bundle.each(kinds.RUN) if _is_made(run)}
        _hash_with_projects(bundle, moving)
    only_submitted = submitted.exclude(runs__source__in=Source.objects.exclude(kind=COMMUNITY))
    first_held = only_submitted.filter(manifest__among=taken - moving)
    _warn_of_holders(bundle, set(first_held.values_list("manifest", flat=True)))


def _warn_of_holders(bundle: Bundle, implementations: set[str]) -> None:
    held = Implementation.objects.public().filter(manifest__among=implementations)
    for project in sorted(set(held.values_list("project__name", flat=True))):
        bundle.warn(
            f"The index already holds some of this code under the project “{printable(project)}”, "
            "so its runs are listed there."
        )


def _is_known_by_name(spec: dict[str, Any]) -> bool:
    return "source" not in spec and "treeDigest" not in spec["projectRevision"]


def _is_made(run: RunEntry) -> bool:
    """By an importer from a tool's file, so that nobody knows its digests yet."""
    return run.details.completeness < AS_PUBLISHED


def _named_by(run: RunEntry) -> str:
    return str(run.manifest.spec["implementationDigest"])


def _held_by_own_project(entries: list[Entry[Details]], among: Any) -> dict[str, bool]:
    """For those that are held."""
    slugs = {entry.manifest.digest: entry.details.project_slug for entry in entries}
    projects = project_ids(slugs.values())
    held = among.filter(manifest__among=slugs).values_list("manifest", "project")
    return {digest: projects.get(slugs[digest]) == project for digest, project in held}


def _hash_with_projects(bundle: Bundle, implementations: set[str]) -> None:
    """New runs follow their implementation. Those that are held already stay as they are."""
    own: dict[str, str] = {}
    for chunk in bundle.chunks(kinds.RUN) if implementations else ():
        for run in Decisions().take([r for r in chunk if _named_by(r) in implementations]).new:
            bundle.spool.remove(kinds.RUN, run.manifest.digest)
            with bundle.collecting():
                if (plain := _named_by(run)) not in own:
                    own[plain] = _add_own(bundle, bundle.spool.get(kinds.IMPLEMENTATION, plain))
                _add_changed(bundle, run, {"implementationDigest": own[plain]})
    for digest in implementations:
        bundle.spool.remove(kinds.IMPLEMENTATION, digest)


def _add_own(bundle: Bundle, entry: Entry[Details]) -> str:
    entry_point = entry.manifest.spec["callable"]
    symbol = "::".join(filter(None, [entry.details.project_slug, entry_point.get("symbol")]))
    return _add_changed(bundle, entry, {"callable": entry_point | {"symbol": symbol}})


def _add_changed(bundle: Bundle, entry: Entry[Any], changes: dict[str, Any]) -> str:
    manifest = entry.manifest
    changed = envelope(manifest.kind, manifest.spec | changes, manifest.metadata)
    return bundle.add(changed, entry.where, manifest.kind, details=entry.details).digest
