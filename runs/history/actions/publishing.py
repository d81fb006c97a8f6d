"""Publishes one commit's results for a project, with a community submission's rights."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from runs.actions.ingest import publish_batch
from runs.actions.privacy import keep_revealing_logs_private, warn_of_private
from runs.actions.publish import ImportReport, Plan
from runs.actions.publish.community import confine
from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.planning import plan_screened
from runs.actions.publish.unused_parts import leave_out_unused
from runs.actions.publish.withdrawn import leave_out_withdrawn
from runs.db.bulk import ids_by, refresh_statistics
from runs.derived import refresh
from runs.derived.cases import MeasuredCase, cases_of
from runs.history.actions.announcing import announcing
from runs.history.actions.filing import add_to_series
from runs.importers.bundle import Bundle
from runs.importers.entries import AS_PUBLISHED, SourceInfo
from runs.importers.options import Progress, no_progress
from runs.manifests import kinds
from runs.manifests.canonical import digest_of
from runs.manifests.manifest import envelope
from runs.manifests.problems import InvalidInput
from runs.models import (
    Commit,
    ComparisonGroup,
    Implementation,
    Import,
    Point,
    Project,
    ProjectToken,
    Run,
    Series,
    Source,
    Tracking,
)
from runs.models.source import SOURCE_KIND
from runs.policy.series import Identity

# After these commits the database's planner is shown the tables. Without that, SQLite would walk
# a project's whole history and not the indexes that leave it out.
_TEACHING = (2, 8, 32, 64)
# Nobody reviews a token's batch, so it adds of these only what its runs use.
_CONTEXT = (
    kinds.OPERATION,
    *kinds.WORKLOADS,
    kinds.IMPLEMENTATION,
    kinds.PROTOCOL,
    kinds.ENVIRONMENT,
)


@dataclass(frozen=True)
class Revision:
    """Already checked. Without a time, a new commit takes that of its arrival."""

    sha: str
    branch: str
    committed_at: datetime | None = None
    repository: str = ""


@dataclass
class Publication:
    """Valid for as long as its bundle is open."""

    token: ProjectToken
    revision: Revision
    source: SourceInfo
    planned: Plan
    cases: dict[Identity, MeasuredCase]
    # Its privacy preview.
    exposure: dict[str, Any]


def as_held(project: Project, revision: Revision) -> Revision:
    """With a time, and under the digits that the commit was first published by."""
    held = Commit.objects.filter(project=project).called(revision.sha)
    if len(names := {commit.sha for commit in held}) > 1:
        raise InvalidInput.at("commit", "is how several commits start. Give more digits")
    here = (commit.committed_at for commit in held if commit.branch == revision.branch)
    at = next(here, revision.committed_at or timezone.now())
    return replace(revision, sha=names.pop() if names else revision.sha, committed_at=at)


def plan_commit(
    bundle: Bundle, token: ProjectToken, revision: Revision, progress: Progress = no_progress
) -> Publication:
    """Writes nothing. Raises InvalidInput with every fault."""
    project, source = token.project, _source_of(token.project)
    if not bundle.problems and not bundle.count(kinds.RUN):
        raise InvalidInput.at(next(iter(bundle.formats), "input"), "holds no result to publish")
    _state_commit(bundle, project, revision)
    # Before files that are held are left out, so that every job that sends such a log is told.
    keep_revealing_logs_private(bundle)
    confine(bundle, source, project=project.slug)
    leave_out_withdrawn(bundle)
    new = _new_runs(bundle, project, revision)
    unused = leave_out_unused(bundle, new, *_CONTEXT)
    if unused:
        bundle.skip("manifests that no new result uses", unused)
    _refuse_others_code(bundle, new, project)
    cases = cases_of(bundle, new, project, revision.branch)
    default = project.tracking.default_branch
    if revision.branch != default and not project.commits.filter(branch=default).exists():
        bundle.warn(
            f"Only results on {default} rank, and it has none. Maintainers can choose another "
            "default branch in the project's settings."
        )
    planned = plan_screened(bundle, progress)
    if planned.report.errors:
        raise InvalidInput(*planned.report.errors)
    exposure = warn_of_private(bundle)
    unlicensed = exposure["held_back"]
    if unlicensed:
        bundle.warn(
            f"Source files with no licence ({unlicensed:,}) stay private until a curator releases "
            "them, or they come again with one."
        )
    return Publication(token, revision, source, planned, cases, exposure)


def _source_of(project: Project) -> SourceInfo:
    slug = f"{project.slug[:180]}-ci"
    while Source.objects.filter(slug=slug).exists():
        slug += f"-{project.id}"
    # Asked last, since a job that runs beside this one may just have made it.
    source = Tracking.objects.get(project=project).source
    if source:
        return SourceInfo(source.slug, source.name, source.kind)
    credit = f"Published by the maintainers of {project.name}, from their own CI"
    return SourceInfo(slug, f"{project.name} CI", SOURCE_KIND, attribution=credit)


def _state_commit(bundle: Bundle, project: Project, revision: Revision) -> None:
    """Moves the commit into the digest of each run that an importer made.

    Equal figures at two commits are then two runs, and unchanged code is one implementation.
    """
    label, restated = f"{project.slug}/{revision.branch}/{revision.sha}", {}
    for run in list(bundle.each(kinds.RUN)):
        spec = run.manifest.spec
        if run.details.completeness == AS_PUBLISHED:
            continue
        code = spec["implementationDigest"]
        if code not in restated:
            restated[code] = _restated(bundle, code, project, revision)
        native = spec["sourceNative"]
        external = " ".join(filter(None, [label, native.get("externalId")]))
        changes = {"sourceNative": native | {"externalId": external}}
        origin = digest_of({"origin": run.details.origin or run.manifest.digest, "at": label})
        bundle.spool.remove(kinds.RUN, run.manifest.digest)
        with bundle.collecting():
            bundle.add(
                _changed(run.manifest, changes | {"implementationDigest": restated[code]}),
                run.where,
                kinds.RUN,
                details=replace(run.details, origin=origin[-32:]),
            )


def _restated(bundle: Bundle, digest: str, project: Project, revision: Revision) -> str:
    """Without this commit, and without the project's slug where `keep_apart` will add that."""
    entry = bundle.get(digest, kinds.IMPLEMENTATION)
    if not entry:
        return digest
    spec = entry.manifest.spec
    stated, entry_point = dict(spec["projectRevision"]), dict(spec["callable"])
    if stated.get("commit", "").startswith(revision.sha):
        del stated["commit"]
    if "source" not in spec and "symbol" in entry_point:
        entry_point["symbol"] = entry_point["symbol"].removeprefix(f"{project.slug}::")
    bundle.spool.remove(kinds.IMPLEMENTATION, digest)
    changed = _changed(entry.manifest, {"projectRevision": stated, "callable": entry_point})
    return bundle.add(changed, entry.where, kinds.IMPLEMENTATION, details=entry.details).digest


def _changed(manifest: Any, changes: dict[str, Any]) -> dict[str, Any]:
    return envelope(manifest.kind, manifest.spec | changes, manifest.metadata)


def _new_runs(bundle: Bundle, project: Project, revision: Revision) -> list[RunEntry]:
    """A manifest is published as it was written, so one that is held cannot be a new result."""
    new, decisions = [], Decisions()
    here = Point.objects.filter(
        commit__project=project, commit__branch=revision.branch, commit__sha=revision.sha
    )
    for chunk in bundle.chunks(kinds.RUN):
        matches = decisions.take(chunk)
        new += matches.new
        known = {run.id: entry for entry, run in matches.known if run}
        for repeated in here.filter(run__among=known).values_list("run", flat=True):
            del known[repeated]
        for entry in known.values():
            message = "is published already, and not for this commit. Measure it again"
            bundle.error(entry.where, message)
    return new


def _refuse_others_code(bundle: Bundle, runs: list[RunEntry], project: Project) -> None:
    named = {run.manifest.spec["implementationDigest"]: run for run in runs}
    others = Implementation.objects.filter(manifest__among=named).exclude(project=project)
    for digest, owner in others.values_list("manifest", "project__slug"):
        message = f"names an implementation of {owner}, and this token is for {project.slug}"
        bundle.error(named[digest].where.at("spec", "implementationDigest"), message)


def apply_commit(publication: Publication) -> tuple[ImportReport, Commit | None]:
    """Call it inside `writing()`. A job that is repeated adds nothing, not even an import."""
    token, revision, planned = publication.token, publication.revision, publication.planned
    project, where = token.project, {"branch": revision.branch, "sha": revision.sha}
    digests = [run.digest for case in publication.cases.values() for run in case.runs]
    if len(ids_by(Run, "manifest_id", digests)) == len(digests):
        report = replace(planned.report, new=Counter())
        return report, project.commits.filter(**where).first()
    commit, is_new = project.commits.get_or_create(
        **where, defaults={"committed_at": revision.committed_at or timezone.now()}
    )
    actor = str(token)[:200]
    batch = Import(
        label=f"{project.slug} at {commit} on {commit.branch}",
        actor=actor,
        uploaded_by=actor,
        community=asdict(publication.source),
    )
    report = publish_batch(planned, batch, no_progress)
    tracking = Tracking.objects.filter(project=project)
    tracking.update(source=Source.objects.get(slug=publication.source.slug))
    tracking.filter(repository="").update(repository=revision.repository)
    with announcing(commit):
        report.warnings += add_to_series(publication.cases, commit, batch, planned.bundle)
        refresh(batch.runs.all())
    held = batch.runs.filter(held=True).count()
    if held:
        report.warnings.append(
            f"{held:,} of the results seem impossible, and are held out of the history until a "
            "curator clears them. Their pages say why."
        )
    if is_new and project.commits.all()[: _TEACHING[-1] + 1].count() in _TEACHING:
        refresh_statistics(Run, ComparisonGroup, Series, Point, Commit)
    return report, commit
