"""What a community submission may do: add new runs under its own source, and nothing else."""

from dataclasses import replace
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from runs.actions.publish.context import newly_licensed
from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.naming import source_slug
from runs.actions.publish.owners import keep_apart
from runs.actions.publish.parts import named_by
from runs.actions.publish.unused_parts import leave_out_runs
from runs.db.bulk import ids_by
from runs.derived.links import LATE_LINKS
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
    Operation,
    ProblemText,
    Run,
    RunArtifact,
    Source,
    Workload,
)
from runs.models.run_queryset import is_public
from runs.policy.evidence import artifact_refs
from runs.policy.names import slugify

LEADERBOARD = "leaderboard"
_MOST_NAMED = 10
_SETUP = ("workload", "protocol", "environment")
_KINDS_OF = {
    "operation": (kinds.OPERATION,),
    "workload": kinds.WORKLOADS,
    "implementation": (kinds.IMPLEMENTATION,),
    "protocol": (kinds.PROTOCOL,),
    "environment": (kinds.ENVIRONMENT,),
}


def confine(bundle: Bundle, community: SourceInfo, *, project: str = "") -> None:
    """Refuses what is not allowed, and files the rest under the community's source.

    A project's token names its `project`, which then gets every implementation.
    """
    if set(bundle.sources) - set(BUILT_IN) or "catalog" in bundle.formats.values():
        bundle.error(
            next(iter(bundle.formats)), "defines sources, which only a curator's import may do"
        )
    for entry in list(bundle.each(kinds.SERVING_RUN)):
        _refuse(bundle, entry, "publishes a serving result")
    for entry in list(bundle.each(*kinds.SERVING_PARTS)):
        bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)
    bundle.sources = {community.slug: community}
    if project:
        _file_under(bundle, project)
    else:
        _confine_projects(bundle, community)
    keep_apart(bundle, share_code=not project)
    if project:
        _leave_out_withdrawn_code(bundle)
    _confine_runs(bundle, community)
    _leave_held_implementations(bundle)
    _refuse_filling_in(bundle)
    for entry in _with_withdrawn_code(bundle):
        _refuse(bundle, entry, "would make public again what was withdrawn")
    _confine_operations(bundle, project)
    for bounds in list(bundle.each(BOUNDS)):
        bundle.spool.remove(BOUNDS, bounds.workload_digest)
        bundle.skip("bounds, which only a curator's import may set")
    _leave_held_files(bundle)


def _confine_operations(bundle: Bundle, project: str) -> None:
    """One that is held keeps its name, its tags and the text of its problem."""
    texts_sent = named_by(bundle.each(kinds.OPERATION), bundle)
    for entry, stored in _whether_held(bundle, kinds.OPERATION):
        stated = entry.details
        if stored:
            # Its own text may come again, with the licence that it lacked.
            own = ProblemText.objects.filter(
                operation__manifest=entry.manifest.digest, artifact__in=stated.problem_texts
            )
            kept = Details(problem_texts=tuple(own.values_list("artifact", flat=True)))
        else:
            # A submitter's tags never count, and a project's only once it is listed.
            kept = Details(
                name=stated.name,
                project_slug=project,
                tags=stated.tags if project else (),
                problem_texts=stated.problem_texts,
            )
        _rewrite(bundle, entry, kept)
    for shelf, digest in texts_sent - named_by(
        bundle.each(kinds.OPERATION, kinds.IMPLEMENTATION), bundle
    ):
        bundle.spool.remove(shelf, digest)


def _leave_held_files(bundle: Bundle) -> None:
    """But for source that comes whole with the licence that it lacked."""
    licensed = {info.digest for chunk in bundle.chunks(ARTIFACTS) for info in newly_licensed(chunk)}
    for artifact in list(bundle.each(ARTIFACTS)):
        if artifact.digest in licensed:
            continue
        named_before = Implementation.objects.filter(source_digest=artifact.digest)
        if named_before.exists() or Artifact.objects.filter(digest=artifact.digest).exists():
            bundle.spool.remove(ARTIFACTS, artifact.digest)


def _with_withdrawn_text() -> QuerySet[Operation]:
    """The hidden operations whose text a new run would make public again."""
    return Operation.objects.hidden().filter(texts__artifact__released=True)


def _with_withdrawn_code(bundle: Bundle) -> list[Entry[Details]]:
    """Its implementations whose source, or whose problem's text, only withdrawn runs name."""
    problems = set(_with_withdrawn_text().values_list("manifest", flat=True))
    hidden = set(Implementation.objects.hidden().values_list("source_digest", flat=True)) - {""}
    still_public = Implementation.objects.public().filter(source_digest__among=hidden)
    withdrawn = hidden.difference(still_public.values_list("source_digest", flat=True))
    return [
        entry
        for entry in bundle.each(kinds.IMPLEMENTATION)
        if entry.manifest.spec.get("source", {}).get("contentDigest") in withdrawn
        or entry.manifest.spec["operation"]["specDigest"] in problems
    ]


def _leave_out_withdrawn_code(bundle: Bundle) -> None:
    """A job sends the same cases at every commit, so one that was withdrawn must not stop it."""
    if not Run.objects.hidden().exists():
        return
    code = {entry.manifest.digest for entry in _with_withdrawn_code(bundle)}
    unwanted = []
    for chunk in bundle.chunks(kinds.RUN):
        held = _Held(chunk)
        held.withdrawn |= code
        unwanted += [entry for entry in chunk if _names_withdrawn(entry, held)]
    if unwanted:
        leave_out_runs(bundle, unwanted)
        bundle.skip("would make public again what a curator withdrew", len(unwanted))
        places = ", ".join(str(entry.where) for entry in unwanted[:_MOST_NAMED])
        bundle.warn(
            f"Left out ({len(unwanted):,}), since a curator withdrew their code or log: {places}."
        )


def _whether_held(bundle: Bundle, kind: str) -> list[tuple[Entry[Details], bool]]:
    entries = list(bundle.each(kind))
    held = ids_by(Manifest, "digest", (entry.manifest.digest for entry in entries))
    return [(entry, entry.manifest.digest in held) for entry in entries]


def _rewrite(bundle: Bundle, entry: Entry[Any], details: Details | RunDetails) -> None:
    bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)
    bundle.put(entry.manifest, entry.where, details)


def _refuse(bundle: Bundle, entry: Entry[Any], attempt: str) -> None:
    bundle.error(entry.where, f"{attempt}, which only a curator's import may do")
    bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)


class _Held:
    """What the index holds that bears on a chunk of runs."""

    def __init__(self, chunk: list[RunEntry]) -> None:
        specs = [entry.manifest.spec for entry in chunk]
        self.sources = Source.objects.in_bulk(set(map(source_slug, chunk)), field_name="slug")
        groups = ComparisonGroup.objects.filter(
            workload_digest__among={spec["workloadDigest"] for spec in specs}
        )
        setup = [f"{part}_digest" for part in _SETUP]
        on_a_board = Run.objects.current().filter(group=OuterRef("id"), source__kind=LEADERBOARD)
        self.leaderboards = set(groups.filter(Exists(on_a_board)).values_list(*setup))
        self.strict = set(groups.filter(source_native=False, size__gt=0).values_list(*setup))
        logs = {ref["digest"] for spec in specs for ref in artifact_refs(spec).values()}
        still_named = RunArtifact.objects.filter(is_public("run__"), digest=OuterRef("digest"))
        hidden = RunArtifact.objects.filter(run__in=Run.objects.hidden()).exclude(
            Exists(still_named)
        )
        cases = Workload.objects.filter(operation__in=_with_withdrawn_text())
        self.withdrawn = {
            *cases.values_list("manifest", flat=True),
            *(logs and logs.intersection(hidden.values_list("digest", flat=True))),
            *Implementation.objects.hidden().values_list("manifest", flat=True),
        }


def _poses_as(entry: RunEntry, community: SourceInfo, held: _Held) -> str:
    slug = source_slug(entry)
    source = held.sources.get(slug) or BUILT_IN.get(slug)
    if source is None or slug in (LOCAL, community.slug):
        return ""
    # An importer names the tool that wrote a file. That is not the submitter's claim.
    by_importer = entry.details.completeness < AS_PUBLISHED and source.kind != LEADERBOARD
    return "" if by_importer else source.name


def _names_withdrawn(entry: RunEntry, held: _Held) -> bool:
    spec = entry.manifest.spec
    logs = (ref["digest"] for ref in artifact_refs(spec).values())
    return bool(held.withdrawn & {spec["implementationDigest"], spec["workloadDigest"], *logs})


def _attempt(entry: RunEntry, community: SourceInfo, replaces: bool, held: _Held) -> str:
    spec, details = entry.manifest.spec, entry.details
    name = _poses_as(entry, community, held)
    if name:
        return f"names the source “{name}”"
    if replaces or details.retraction_reason or details.supersedes:
        return "would retract or supersede a run"
    setup = tuple(spec[f"{part}Digest"] for part in _SETUP)
    if setup in held.leaderboards:
        return "would join a leaderboard's group"
    if "sourceNative" in spec and setup in held.strict:
        return "would make a strict group source-native, and so change its ties"
    if _names_withdrawn(entry, held):
        return "would make public again what was withdrawn"
    return ""


def _confine_runs(bundle: Bundle, community: SourceInfo) -> None:
    for chunk in list(bundle.chunks(kinds.RUN)):
        decisions, held = Decisions(), _Held(chunk)
        new = {entry.manifest.digest for entry in decisions.take(chunk).new}
        # A curator who has the files read again is the one who supersedes.
        replacing = {each.by for each in decisions.supersessions.values() if each.by_source}
        for entry in chunk:
            digest, stated = entry.manifest.digest, entry.details
            attempt = _attempt(entry, community, digest in replacing, held)
            if attempt:
                _refuse(bundle, entry, attempt)
                continue
            kept = RunDetails(
                community.slug,
                compiled=stated.compiled,
                origin=stated.origin,
                completeness=stated.completeness,
                replaces=stated.replaces,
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
        slug, spec = community.slug, {"name": community.name}
        stated = entry.details.project_slug or only_project
        if stated in named:
            slug = slugify(f"{community.slug} {stated}")
            spec = named[stated] | {"name": f"{named[stated]['name']}, by {community.name}"}
        own = envelope(kinds.PROJECT, spec, {"name": slug})
        bundle.add(own, Where("submitter"), details=Details(slug))
        _rewrite(bundle, entry, Details(name=entry.details.name, project_slug=slug))


def _file_under(bundle: Bundle, project: str) -> None:
    for entry in list(bundle.each(kinds.PROJECT)):
        bundle.spool.remove(kinds.PROJECT, entry.details.slug)
    for entry in list(bundle.each(kinds.IMPLEMENTATION)):
        _rewrite(bundle, entry, Details(name=entry.details.name, project_slug=project))


def _leave_held_implementations(bundle: Bundle) -> None:
    """They stay in their projects, so the submitter needs none for them."""
    needed = set()
    for entry, stored in _whether_held(bundle, kinds.IMPLEMENTATION):
        if stored:
            _rewrite(bundle, entry, Details())
        else:
            needed.add(entry.details.project_slug)
    for slug in {entry.details.slug for entry in bundle.each(kinds.PROJECT)} - needed:
        bundle.spool.remove(kinds.PROJECT, slug)


def _refuse_filling_in(bundle: Bundle) -> None:
    """A manifest's names are not hashed, so supplying a missing one would label others' runs."""
    for model, link in LATE_LINKS:
        entries, column = list(bundle.each(*_KINDS_OF[link])), f"{link}_digest"
        sent = {link: None, f"{column}__among": [entry.manifest.digest for entry in entries]}
        awaited = set(model.objects.filter(**sent).values_list(column, flat=True))
        for entry in entries:
            if entry.manifest.digest in awaited:
                _refuse(bundle, entry, "would fill in what published results refer to")
