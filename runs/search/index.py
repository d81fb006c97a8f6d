"""The small tables, arranged for search. Each process keeps a copy until the site changes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from sys import intern
from typing import Any, NamedTuple

from django.db.models import Count

from runs.models import (
    ComparisonGroup,
    Hardware,
    Implementation,
    Operation,
    OperationAlias,
    OperationTag,
    Project,
    SiteState,
    Source,
)
from runs.policy.names import readable_name, slugify
from runs.search.axes import COMMON_NAMES, core_of
from runs.search.entries import MODEL_TAG, Entry
from runs.search.hardware import hardware_names
from runs.search.words import SYNONYM_WORDS, key_of, split_words

MOST_LOOSE_GROUPS = 5000


class Maker(NamedTuple):
    """A project, or an author within one."""

    project_id: int
    slug: str
    name: str
    run_count: int
    key: str


class Index:
    def __init__(self, token: str | None) -> None:
        self.token = token
        self.hardware = {row.id: row for row in Hardware.objects.order_by("id")}
        self.gpus = hardware_names(self.hardware.values())
        self.sources = list(Source.objects.order_by("id").values_list("id", "slug", "name"))
        self.entries: list[Entry] = []
        self.by_id: dict[int, Entry] = {}
        self.by_key: dict[str, list[Entry]] = defaultdict(list)
        self.postings: dict[str, dict[Entry, float]] = defaultdict(dict)
        self.spellings = Counter(SYNONYM_WORDS)
        # Filled by `cases`, as operations are asked for.
        self.cases: dict[Entry, Any] = {}
        self._read_operations()
        self._read_groups()
        self.name_terms = {term for entry in self.entries for term in entry.name_terms}
        self.labels = {label for entry in self.entries for label in entry.labels}
        axes = {axis for entry in self.entries for axis in (*entry.constants, *entry.variables)}
        self.axis_names = {*map(key_of, axes), *map(core_of, axes), *self.labels, *COMMON_NAMES}
        self.models = _model_names({model for entry in self.entries for model in entry.models})

    def _read_operations(self) -> None:
        tags = _grouped(OperationTag.objects.values_list("operation", "tag"))
        aliases = _grouped(OperationAlias.objects.values_list("operation", "alias"))
        columns = ("id", "slug", "name", "family", "manifest", "run_count", "dtypes")
        rows = Operation.objects.order_by("id").values_list(*columns, "manifest__canonical")
        for row_id, slug, name, family, digest, count, dtypes, text in rows.iterator(200):
            entry = Entry(row_id, slug, name, intern(family), digest, count)
            entry.dtypes = tuple(map(intern, dtypes))
            entry.read_axes(json.loads(text)["spec"]["axes"])
            self.by_id[row_id] = entry
            self._add(entry, aliases[row_id], tags[row_id])

    def _add(self, entry: Entry, aliases: list[str], tags: list[str]) -> None:
        entry.models = tuple(
            sorted(intern(t.removeprefix(MODEL_TAG)) for t in tags if t.startswith(MODEL_TAG))
        )
        terms, words = entry.weighted_terms(entry.read_name(), aliases, tags)
        for term, weight in terms.items():
            self.postings[term][entry] = weight
        self.spellings.update(word for word in words if not word.isdigit())
        for key in entry.keys | set(map(key_of, aliases)):
            self.by_key[key].append(entry)
        self.entries.append(entry)

    def _read_groups(self) -> None:
        ranked = ComparisonGroup.objects.filter(size__gt=0)
        pairs = ranked.filter(operation__isnull=False).values_list("operation", "hardware")
        for operation, hardware, count in pairs.annotate(n=Count("*")):
            # An import may have added the operation since it was read.
            if operation in self.by_id:
                self.by_id[operation].hardware += (hardware,)
                self.by_id[operation].group_count += count
        loose = ranked.filter(operation=None).order_by("-id")[:MOST_LOOSE_GROUPS]
        columns = ("id", "hardware", "size", "provisional_key", "key", "leader__operation")
        pending: dict[str, Entry] = {}
        for group, hardware, size, provisional, key, operation, benchmark, run in loose.values_list(
            *columns, "leader__benchmark", "leader__name"
        ):
            name = benchmark or run
            entry = self.by_id.get(operation) or pending.get(name)
            if not entry:
                url = ComparisonGroup(key=key, provisional_key=provisional).get_absolute_url()
                entry = pending[name] = Entry(
                    None, slugify(name), readable_name(name), loose_url=url
                )
                self._add(entry, [name], [])
            entry.loose_groups += (group,)
            entry.group_count += 1
            entry.run_count += 0 if entry.id else size
            if hardware not in entry.hardware:
                entry.hardware += (hardware,)

    @cached_property
    def projects(self) -> list[Maker]:
        rows = Project.objects.filter(run_count__gt=0).order_by("-run_count", "id")
        return [
            Maker(*row, key_of(row[2]))
            for row in rows.values_list("id", "slug", "name", "run_count")
        ]

    @cached_property
    def project_keys(self) -> set[str]:
        return {project.key for project in self.projects}

    @cached_property
    def project_words(self) -> set[str]:
        return {word for project in self.projects for word in split_words(project.name)}

    @cached_property
    def authors(self) -> list[Maker]:
        """Those who are not simply their project's namesake."""
        projects = {project.project_id: project for project in self.projects}
        pairs = Implementation.objects.filter(author__gt="").values_list("author", "project")
        return [
            projects[project]._replace(name=author, key=key_of(author))
            for author, project in sorted(pairs.distinct())
            if project in projects and key_of(author) != projects[project].key
        ]

    @cached_property
    def languages(self) -> list[str]:
        return _distinct("language")

    @cached_property
    def licenses(self) -> list[str]:
        return _distinct("license")


def _grouped(pairs: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    grouped = defaultdict(list)
    for row_id, text in pairs:
        grouped[row_id].append(text)
    return grouped


def _distinct(column: str) -> list[str]:
    """Hops from value to value along an index, where DISTINCT would read every row."""
    values = Implementation.objects.order_by(column).values_list(column, flat=True)
    found = [""]
    while (value := values.filter(**{f"{column}__gt": found[-1]}).first()) is not None:
        found.append(value)
    return sorted(found[1:])


def _model_names(models: Iterable[str]) -> dict[str, set[str]]:
    """`llama`, `llama3` and `llama 3.1 8b` all name `llama-3-1-8b`."""
    names = defaultdict(set)
    for model in models:
        words = split_words(model)
        names[re.sub(r"\d+$", "", "".join(words[:1]))].add(model)
        for end in range(1, len(words) + 1):
            names["".join(words[:end])].add(model)
    return dict(names)


_current: Index | None = None


def current_index() -> Index:
    global _current
    token = next(iter(SiteState.objects.values_list("token", flat=True)), None)
    index = _current
    if index is None or token is None or index.token != token:
        index = _current = Index(token)
    return index
