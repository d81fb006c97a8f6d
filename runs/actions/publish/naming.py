"""Sources, projects and slugs: the editorial side of a batch."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from runs.db.bulk import ids_by, insert
from runs.importers.bundle import Bundle
from runs.importers.entries import Details, Entry, RunDetails, SourceInfo
from runs.importers.sources import BUILT_IN, LOCAL
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest
from runs.models import Implementation, Naming, Operation, Project, SlugRedirect, Source
from runs.policy.names import first_author, slugify, without_addresses


def store_sources(stated: Iterable[SourceInfo]) -> None:
    """What an import states fills gaps, and replaces only a placeholder's name."""
    for info in stated:
        base = BUILT_IN.get(info.slug, info)
        source, _ = Source.objects.get_or_create(slug=info.slug, defaults=asdict(base))
        if source.naming == Naming.CURATED:
            continue
        if source.naming == Naming.PLACEHOLDER:
            source.name, source.naming = info.name, Naming.IMPORTED
        for column, value in asdict(info).items():
            setattr(source, column, getattr(source, column) or value)
        source.save()


def source_slug(entry: Entry[RunDetails]) -> str:
    return entry.details.source or entry.manifest.spec.get("sourceNative", {}).get("source", LOCAL)


def source_ids(slugs: set[str]) -> dict[str, int]:
    stored = ids_by(Source, "slug", slugs)
    for slug in sorted(slugs - set(stored)):
        placeholder = {"slug": slug, "name": slug, "naming": Naming.PLACEHOLDER}
        stored[slug] = Source.objects.create(
            **(asdict(BUILT_IN[slug]) if slug in BUILT_IN else placeholder)
        ).id
    return stored


def project_ids(slugs: Iterable[str]) -> dict[str, int]:
    """Follows old slugs, so that an import does not bring back a renamed or merged project."""
    wanted = set(slugs)
    stored = ids_by(Project, "slug", wanted)
    redirects = SlugRedirect.objects.filter(kind="project", slug__among=wanted - set(stored))
    return stored | dict(redirects.values_list("slug", "target_id"))


def store_projects(entries: list[Entry[Details]]) -> int:
    stored = project_ids(entry.details.slug for entry in entries)
    unfilled = Project.objects.filter(id__in=stored.values(), manifest=None).in_bulk()
    rows = []
    for entry in entries:
        slug, digest = entry.details.slug, entry.manifest.digest
        name = entry.details.name or without_addresses(entry.manifest.spec["name"]) or slug
        if slug not in stored:
            rows.append({"slug": slug, "name": name, "manifest_id": digest})
        elif project := unfilled.get(stored[slug]):
            project.manifest_id = digest
            if project.naming == Naming.PLACEHOLDER:
                project.name, project.naming = name, Naming.IMPORTED
            project.save()
    insert(Project, rows)
    return len(rows)


def only_project(bundle: Bundle) -> str:
    """The slug of a batch's one project, which gets the implementations that name none."""
    if bundle.count(kinds.PROJECT) != 1:
        return ""
    return str(next(bundle.each(kinds.PROJECT)).details.slug)


def ensure_projects(names: dict[str, str]) -> dict[str, int]:
    """Ids by slug, with a placeholder for each project that is not held."""
    stored = project_ids(names)
    missing = [slug for slug in names if slug not in stored]
    insert(Project, [{"slug": s, "name": names[s], "naming": Naming.PLACEHOLDER} for s in missing])
    return stored | ids_by(Project, "slug", missing)


def inferred_project(implementation: ValidManifest) -> tuple[str, str]:
    """A slug and name from an implementation's repository, else its first author."""
    parts = urlsplit(implementation.spec["projectRevision"].get("repository", ""))
    repository = parts.path.strip("/").removesuffix(".git") or parts.hostname
    name = repository or without_addresses(first_author(implementation.metadata)) or "Unattributed"
    return slugify(name), name


def change_slug(row: Any, slug: str) -> None:
    """The old slug redirects from now on. The caller saves the row."""
    if slug != row.slug:
        SlugRedirect.objects.update_or_create(
            kind=row._meta.model_name, slug=row.slug, defaults={"target_id": row.id}
        )
        row.slug = slug


def operation_slugs(entries: list[Entry[Details]]) -> dict[str, str]:
    """A free slug for each digest. A stated slug displaces one that was only made from a name."""
    wanted = {
        entry.manifest.digest: entry.details.slug or slugify(entry.manifest.metadata["name"])
        for entry in entries
    }
    holders = Operation.objects.in_bulk(set(wanted.values()), field_name="slug")
    redirected = SlugRedirect.objects.filter(kind="operation", slug__in=wanted.values())
    old_slugs, taken, slugs = set(redirected.values_list("slug", flat=True)), set(), {}
    for entry in sorted(entries, key=lambda entry: not entry.details.slug):
        digest, stated = entry.manifest.digest, bool(entry.details.slug)
        slug, holder = wanted[digest], holders.get(wanted[digest])
        if holder and holder.digest == digest:
            holder = None
        if holder and stated and holder.naming < Naming.CATALOG and slug not in taken:
            Operation.objects.filter(id=holder.id).update(slug=_suffixed(slug, holder.digest))
        elif holder or slug in taken or (slug in old_slugs and not stated):
            slug = _suffixed(slug, digest)
        slugs[digest] = slug
        taken.add(slug)
    return slugs


def implementation_slugs(
    entries: list[Entry[Details]], project_of: dict[str, tuple[int, str]]
) -> dict[str, str]:
    """Sharing a slug makes implementations revisions of one another, so projects share none."""
    slugs = {entry.manifest.digest: entry.details.slug for entry in entries}
    made = {
        e.manifest.digest: slugify(e.manifest.metadata["name"])
        for e in entries
        if not e.details.slug
    }
    renames = SlugRedirect.objects.filter(kind="implementation", slug__among=set(made.values()))
    for former, target in renames.values_list("slug", "target_id"):
        renamed = Implementation.objects.get(id=target)
        made |= {
            d: renamed.slug
            for d, slug in made.items()
            if (slug, project_of[d][0]) == (former, renamed.project_id)
        }
    stored = Implementation.objects.filter(slug__among=set(made.values()))
    owners = dict(stored.values_list("slug", "project").distinct())
    for digest, slug in made.items():
        project_id, project_slug = project_of[digest]
        is_own = owners.setdefault(slug, project_id) == project_id
        slugs[digest] = slug if is_own else f"{project_slug[:100]}-{slug}"[:200]
    return slugs


def _suffixed(slug: str, digest: str) -> str:
    return f"{slug}-{digest[7:17]}"
