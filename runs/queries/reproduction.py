"""What can be fetched of an operation's problem, and what it takes to reproduce a run."""

import json
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef

from runs.importers.results.nodes import UNSTORABLE
from runs.importers.sources import SOL_LEADERBOARD
from runs.models import (
    Artifact,
    ComparisonGroup,
    Implementation,
    Operation,
    ProblemText,
    Run,
    Source,
    Workload,
    load_manifests,
)
from runs.models.source import COMMUNITY, UNVOUCHED_KINDS
from runs.policy import reproducing
from runs.policy.availability import source_refs
from runs.policy.reproducing import Link, TraceFiles, raw_address
from runs.queries.dossier import Dossier

MOST_CASES = 200
_TEXTS = ProblemText.objects.select_related("artifact").defer("artifact__content")
_FROM_TRACE_FILES = Implementation.objects.filter(names_trace_files=True).values_list("id")


def _refs_of(part: Any) -> list[str]:
    return source_refs(part.manifest.metadata) if part else []


class Problem:
    """Takes a public operation. With one of its runs, it is the problem as that run had it."""

    def __init__(self, operation: Operation, run: Run | None = None) -> None:
        self.operation, self.run = operation, run

    @cached_property
    def _texts(self) -> list[Artifact]:
        """The latest first."""
        texts = _TEXTS.filter(operation=self.operation.id)
        return [text.artifact for text in sorted(texts, key=lambda text: text.id, reverse=True)]

    @cached_property
    def file(self) -> Artifact | None:
        """The public text. A later import's outranks the one that the operation first came with."""
        return next((text for text in self._texts if text.is_public), None)

    @property
    def text(self) -> str | None:
        return self.file.content if self.file else None

    @property
    def reference(self) -> str:
        """Its Python text, which is all there is of a KernelBench problem."""
        if not self.file:
            return ""
        hashed = self.operation.spec.get("reference", {}).get("artifact", {})
        if hashed.get("digest") == self.file.digest:
            return self.file.content
        return UNSTORABLE.sub("\ufffd", json.loads(self.file.content)["reference"])

    @property
    def license(self) -> str:
        return self.file.license if self.file else ""

    @cached_property
    def at_source(self) -> TraceFiles | None:
        """No digest covers a definition's reference, so no submitter may say where that is."""
        if self.run and self.run.source.kind not in UNVOUCHED_KINDS:
            own = reproducing.trace_files(_refs_of(self.run.implementation))
            if own:
                return own
        naming = _FROM_TRACE_FILES.filter(operation=self.operation.id)
        # Most operations have none, and the query below is a long one.
        if not naming[:1]:
            return None
        runs = Run.objects.filter(implementation=OuterRef("id"))
        vouched = runs.public().exclude(source__kind__in=UNVOUCHED_KINDS)
        trusted = naming.filter(Exists(vouched) | ~Exists(runs)).order_by("id")
        # A submission may hold code with no run. Its project's slug starts with its source's.
        submitters = tuple(Source.objects.filter(kind=COMMUNITY).values_list("slug", flat=True))
        for metadata, project in trusted.values_list("manifest__metadata", "project__slug"):
            files = reproducing.trace_files(source_refs(metadata))
            if files and not project.startswith(submitters):
                return files
        return None

    @property
    def definition_url(self) -> str | None:
        return raw_address(self.at_source.definition) if self.at_source else None

    @property
    def workloads_url(self) -> str | None:
        return raw_address(self.at_source.workloads) if self.at_source else None

    @property
    def cases(self) -> list[dict[str, Any]]:
        if self.run:
            own = self.run.group.workload
            return [own.spec] if own and not own.is_suite else []
        cases = Workload.objects.public().filter(operation=self.operation, is_suite=False)
        return [case.spec for case in cases.select_related("manifest").order_by("id")[:MOST_CASES]]

    @cached_property
    def missing(self) -> list[str]:
        return reproducing.problem_missing(
            _refs_of(self.operation),
            can_be_had=bool(self.file or self.at_source),
            is_private=bool(self._texts),
        )

    def inputs_missing(self, workload: Workload) -> list[str]:
        return reproducing.inputs_missing(workload.spec, has_workloads_file=bool(self.at_source))

    @property
    def links(self) -> list[Link]:
        files = self.at_source.problem_links if self.at_source else []
        return files + reproducing.ref_links("operation", _refs_of(self.operation))


def problems_of(runs: list[Run]) -> list[Problem]:
    """Each run's, with their texts and manifests read at once. Each run has an operation."""
    operations = [run.operation for run in runs]
    cases = [run.group.workload for run in runs]
    load_manifests(*operations, *cases, *(run.implementation for run in runs))
    texts = Artifact.objects.filter(problems__operation__in=operations).defer("content")
    by_operation: dict[int | None, list[Artifact]] = defaultdict(list)
    for text in texts.annotate(of=F("problems__operation")).order_by("-problems__id"):
        by_operation[text.of].append(text)
    problems = []
    for run in runs:
        assert run.operation
        problem = Problem(run.operation, run)
        problem._texts = by_operation[run.operation_id]
        problems.append(problem)
    return problems


class Challenge(NamedTuple):
    fetch: str
    measure: str
    # The one whose case is measured, and why that cannot be done.
    group: ComparisonGroup | None
    missing: list[str]


def challenge_of(problem: Problem, in_view: list[ComparisonGroup], server: str) -> Challenge | None:
    """For the first of the groups that has a single case."""
    if problem.missing:
        return None
    slug, spec = problem.operation.slug, problem.operation.spec
    group = next((each for each in in_view if each.workload and not each.workload.is_suite), None)
    case = group.workload if group else None
    return Challenge(
        reproducing.fetch_command(slug, server),
        reproducing.measure_command(slug, server, spec, case.axes if case else {}),
        group,
        problem.inputs_missing(case) if case else [],
    )


class Reproduction:
    """`server` is the site's own address."""

    def __init__(self, dossier: Dossier, server: str) -> None:
        self.dossier, self.run, self.server = dossier, dossier.run, server
        self.implementation: Implementation | None = dossier.implementation
        self.problem = Problem(dossier.operation, self.run) if dossier.operation else None

    @property
    def code(self) -> str | None:
        if not self.implementation:
            return None
        source = Artifact.objects.filter(digest=self.implementation.source_digest).first()
        return source.content if source and source.is_public else None

    @property
    def license(self) -> str:
        return self.implementation.code.license if self.implementation else ""

    @property
    def solution_url(self) -> str | None:
        files = reproducing.trace_files(_refs_of(self.implementation))
        return raw_address(files.solution) if files else None

    @cached_property
    def missing(self) -> list[str]:
        workload, protocol = self.dossier.workload, self.dossier.protocol
        needed = ("implementation", "workload", "operation")
        missing = [
            f"Its {part} is not held yet." for part in needed if part in self.dossier.missing
        ]
        if self.implementation:
            missing += reproducing.code_missing(
                self.implementation.spec,
                _refs_of(self.implementation),
                place=self.implementation.code.place,
                is_sol=self.run.source.slug == SOL_LEADERBOARD,
                harness=protocol.harness if protocol else "",
            )
        if self.problem:
            missing += self.problem.missing
            if workload:
                missing += self.problem.inputs_missing(workload)
        return missing

    @property
    def command(self) -> str | None:
        return None if self.missing else reproducing.reproduce_command(self.run.hex, self.server)

    @property
    def links(self) -> list[Link]:
        """With the `sourceRefs` of all its manifests."""
        links = reproducing.ref_links("implementation", _refs_of(self.implementation))
        if self.problem:
            links += self.problem.links
        for part in ("run", "workload", "protocol", "environment"):
            links += reproducing.ref_links(part, _refs_of(getattr(self.dossier, part)))
        harness = reproducing.HARNESSES.get(self.run.source.slug)
        if harness and self.missing:
            links.append(harness)
        by_address: dict[str, Link] = {}
        for link in links:
            by_address.setdefault(link.url, link)
        return list(by_address.values())
