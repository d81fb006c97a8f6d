"""The small tables, arranged for search. Each process keeps a copy until the site changes."""

from collections import defaultdict
from functools import cached_property
from threading import Lock
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q

from runs.models import ComparisonGroup, Hardware, Implementation, Operation, Project, Run
from runs.models.editorial import HAS_STANDING_RUNS, ONLY_UNLISTED
from runs.models.implementation import has_public_code
from runs.models.merge import public_redirects
from runs.models.site_state import current_token
from runs.models.starter import outgrown_examples
from runs.policy.gpus import CPU
from runs.policy.licenses import is_permissive
from runs.policy.words import key_of, split_words
from runs.queries.directory import listed_projects, listed_sources
from runs.search.entries import Entry
from runs.search.hardware import hardware_names
from runs.search.lexicon import Lexicon
from runs.search.makers import Maker, Makers
from runs.search.problems import Problems
from runs.search.serving import ServingIndex

MOST_LOOSE_GROUPS = 5000


class Index:
    """Of what speaks for the site, so that no unlisted run changes how a question is read.

    Where there are such runs, `whole` is a second index that has them too.
    """

    def __init__(self, token: str, *, with_unlisted: bool = False) -> None:
        self.token, self.with_unlisted = token, with_unlisted
        self.whole: Index | None = None
        if not with_unlisted and Project.objects.filter(unlisted_count__gt=0).exists():
            self.whole = Index(token, with_unlisted=True)
        # What a run must meet to be in it, and the column in which a group counts those.
        self.run_filters: dict[str, Any] = {"unlisted": False} if self.whole else {}
        self.size = "size" if with_unlisted else "listed_size"
        self.ranked = ComparisonGroup.objects.filter(**{f"{self.size}__gt": 0})

        has_runs = HAS_STANDING_RUNS if with_unlisted else Q(run_count__gt=0)
        self.hardware = {row.id: row for row in Hardware.objects.filter(has_runs).order_by("id")}
        self.serving = ServingIndex()
        self.gpus = hardware_names(self.hardware.values())
        for name in self.serving.accelerators_by_key:
            self.gpus.setdefault(name, set())
        sources = listed_sources() if with_unlisted else listed_sources().exclude(ONLY_UNLISTED)
        self.sources = list(sources.order_by("id").values_list("id", "slug", "name"))
        examples = Run.objects.filter(id__among=outgrown_examples()).values_list("operation")
        self.examples = {operation for (operation,) in examples}
        # They are of built-in problems, which are real operations once measured on a GPU.
        on_gpus = self.ranked.filter(operation__among=self.examples).exclude(
            hardware__architecture=CPU
        )
        self.examples.difference_update(on_gpus.values_list("operation", flat=True))
        loose = _loose_groups()
        benchmarks = sorted(owner for owner in loose if isinstance(owner, str))
        self.lexicon = Lexicon(benchmarks, with_unlisted)
        self.model_names = (self.lexicon.models, self.serving.models)
        self._count(loose)

    def starts_a_model(self, key: str) -> bool:
        return any(key in names.by_start for names in self.model_names)

    def _count(self, loose: dict[int | str, list[ComparisonGroup]]) -> None:
        counted = F("run_count") + F("unlisted_count") if self.with_unlisted else F("run_count")
        run_counts = dict(Operation.objects.values_list("id", counted))
        ranked = self.ranked.filter(operation__isnull=False)
        placed: dict[int | str, dict[int | None, int]] = defaultdict(dict)
        for row_id, gpu, count in ranked.values_list("operation", "hardware").annotate(
            n=Count("*")
        ):
            placed[row_id][gpu] = count
        owners: list[tuple[int | str, Entry]] = [*self.lexicon.by_id.items()]
        owners += self.lexicon.by_benchmark.items()
        for owner, entry in owners:
            groups = loose.get(owner, [])
            entry.hardware = tuple({*placed[owner], *(group.hardware_id for group in groups)})
            entry.group_count = sum(placed[owner].values()) + len(groups)
            entry.loose_groups = tuple(group.id for group in groups)
            if entry.id:
                entry.run_count = run_counts.get(entry.id, 0)
            else:
                entry.run_count = sum(group.size for group in groups)
                entry.loose_url = groups[0].get_absolute_url()

    @cached_property
    def problems(self) -> Problems:
        return Problems(self.lexicon.by_id)

    @cached_property
    def sources_by_key(self) -> dict[str, dict[int, str]]:
        """By slug or name, or by a word of the slug; an exact match stands alone."""
        exact: dict[str, dict[int, str]] = defaultdict(dict)
        by_word: dict[str, dict[int, str]] = defaultdict(dict)
        for source_id, slug, name in self.sources:
            for key in (key_of(slug), key_of(name)):
                exact[key][source_id] = name
            for word in split_words(slug):
                by_word[word][source_id] = name
        return {**by_word, **exact}

    @cached_property
    def projects(self) -> Makers:
        rows = listed_projects().order_by("-run_count", "id")
        named = rows.values_list("id", "slug", "name", F("run_count") + F("unlisted_count"))
        makers = (Maker(key, slug, name, runs, key_of(name)) for key, slug, name, runs in named)
        former = public_redirects().filter(kind="project").values_list("slug", "target_id")
        return Makers(makers, former)

    @cached_property
    def project_words(self) -> set[str]:
        return {word for project in self.projects.all for word in split_words(project.name)}

    @cached_property
    def authors(self) -> Makers:
        """Those who are not simply their project's namesake."""
        projects = {project.project_id: project for project in self.projects.all}
        pairs = (
            Implementation.objects.public().filter(author__gt="").values_list("author", "project")
        )
        return Makers(
            projects[project]._replace(name=author, key=key_of(author))
            for author, project in sorted(pairs.distinct())
            if project in projects and key_of(author) != projects[project].key
        )

    @cached_property
    def languages(self) -> list[str]:
        return self._distinct("language")

    @cached_property
    def licenses(self) -> list[str]:
        return self._distinct("code_license")

    @cached_property
    def permissive_licenses(self) -> list[str]:
        return list(filter(is_permissive, self.licenses))

    @cached_property
    def permissive_operations(self) -> set[int | None]:
        """The ids of those with public code under such a licence."""
        licensed = Implementation.objects.filter(
            code_license__among=self.permissive_licenses, **has_public_code()
        )
        return set(licensed.values_list("operation", flat=True).distinct())

    def _distinct(self, column: str) -> list[str]:
        """The values that the implementations of this index's runs have in the column."""
        runs = Run.objects.public().filter(implementation=OuterRef("id"))
        if not self.with_unlisted:
            runs = runs.filter(unlisted=False)
        measured = Implementation.objects.filter(Exists(runs)).order_by(column)
        values = measured.values_list(column, flat=True)
        # Hops from value to value along an index, where DISTINCT would read every row.
        found = [""]
        while value := values.filter(**{f"{column}__gt": found[-1]}).first():
            found.append(value)
        return sorted(found[1:])


def _loose_groups() -> dict[int | str, list[ComparisonGroup]]:
    """Ranked groups with no link to an operation, by their leader's operation or benchmark."""
    groups = ComparisonGroup.objects.filter(operation=None, size__gt=0, leader__unlisted=False)
    groups = groups.select_related("leader")
    columns = ("leader__operation", "leader__benchmark", "leader__name")
    groups = groups.only("hardware", "size", "key", "provisional_key", *columns)
    owners: dict[int | str, list[ComparisonGroup]] = defaultdict(list)
    for group in groups.order_by("-size", "id")[:MOST_LOOSE_GROUPS]:
        assert group.leader
        owners[group.leader.operation_id or group.leader.benchmark or group.leader.name].append(
            group
        )
    return owners


_current: Index | None = None
_rebuilding = Lock()


def current_index() -> Index:
    global _current
    token = current_token()
    with _rebuilding:
        if _current is None or not token or _current.token != token:
            _current = Index(token)
        return _current
