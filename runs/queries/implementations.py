"""An implementation: the revisions that share a slug, their results, and how to get the code."""

from dataclasses import dataclass
from typing import NamedTuple

from runs.manifests.validation import shown
from runs.models import Artifact, Implementation, Run
from runs.models.run_queryset import RunQuerySet
from runs.queries.groups import near_top
from runs.queries.lookup import NotFound, by_former_slug

MOST_REVISIONS = 50


def find_revisions(slug: str) -> list[Implementation]:
    """The newest ones under this slug or a former one, newest first. Raises NotFound."""
    rows = Implementation.objects.public().select_related("project", "operation").order_by("-id")
    revisions = list(rows.filter(slug=slug)[:MOST_REVISIONS])
    if not revisions and (renamed := by_former_slug(Implementation, slug)):
        revisions = list(rows.filter(slug=renamed.slug)[:MOST_REVISIONS])
    if not revisions:
        raise NotFound(f"No implementation goes by {shown(slug)}.")
    return revisions


def find_revision(revisions: list[Implementation], ref: str) -> Implementation:
    """By the digits of its digest. It may be older than any of `revisions`."""
    rows = Implementation.objects.public().filter(slug=revisions[0].slug, manifest=f"sha256:{ref}")
    revision = next((each for each in revisions if each.hex == ref), None) or rows.first()
    if revision:
        return revision
    raise NotFound(f"{revisions[0]} has no revision {shown(ref)}.")


def results_of(revisions: list[Implementation]) -> RunQuerySet:
    return Run.objects.public().with_context().filter(implementation__in=revisions)


def source_files(revisions: list[Implementation]) -> dict[str, Artifact]:
    """By digest, without their content."""
    digests = {each.source_digest for each in revisions if each.source_digest}
    return Artifact.objects.defer("content").in_bulk(digests)


def is_readable(file: Artifact | None) -> bool:
    return bool(file and file.is_public)


class Recipe(NamedTuple):
    """One build variant, as its manifest states it. No command is made up."""

    name: str
    install: dict[str, str]
    requirements: list[tuple[str, str]]


def recipes(revision: Implementation) -> list[Recipe]:
    return [
        Recipe(variant["name"], variant["install"], list(variant.get("requirements", {}).items()))
        for variant in revision.spec.get("buildVariants", [])
    ]


@dataclass(frozen=True)
class Rival:
    implementation: Implementation
    shared_groups: int
    self_published: bool


def rivals(runs: list[Run], most: int = 6) -> list[Rival]:
    """Other implementations near the top of these runs' groups, the most often met first."""
    own = {run.implementation.slug for run in runs if run.implementation}
    contested = {run.group_id for run in runs if run.rank and run.group.size > 1}
    placed = near_top(contested, most).values_list(
        "position",
        "group",
        "run__implementation__slug",
        "run__implementation",
        "run__self_published",
    )
    met: dict[str, set[int]] = {}
    ids, unreviewed = {}, set()
    for _, group, slug, implementation, self_published in sorted(placed):
        if slug not in own:
            met.setdefault(slug, set()).add(group)
            ids[slug] = implementation
            if self_published:
                unreviewed.add(slug)
    slugs = sorted(met, key=lambda slug: -len(met[slug]))[:most]
    stored = Implementation.objects.in_bulk([ids[slug] for slug in slugs])
    return [Rival(stored[ids[slug]], len(met[slug]), slug in unreviewed) for slug in slugs]
