"""The small tables, arranged for search. Each process keeps a copy until the site changes."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q

from runs.models import ComparisonGroup, Hardware, Implementation, Project, Run
from runs.models.editorial import HAS_STANDING_RUNS, ONLY_UNLISTED
from runs.models.implementation import has_public_code
from runs.models.site_state import current_token
from runs.policy.gpus import CPU
from runs.policy.licenses import is_permissive
from runs.policy.words import key_of, split_words
from runs.queries.directory import listed_sources
from runs.search.common import Common
from runs.search.entries import Entry
from runs.search.hardware import hardware_names
from runs.search.lexicon import Benchmark, Description, lexicon_of


class Tally(NamedTuple):
    """How much an operation was measured. Nearly every publish changes some."""

    run_count: int
    # Where it has ranked runs. None stands for hardware that is not stored.
    hardware: tuple[int | None, ...]
    group_count: int
    # Its ranked groups whose workload is not stored, which therefore do not link to it.
    loose_groups: tuple[int, ...]


class Index:
    """Of what speaks for the site, so that no unlisted run changes how a question is read.

    Where there are such runs, `whole` is a second index that has them too.
    """

    def __init__(self, common: Common, *, with_unlisted: bool = False) -> None:
        self.common, self.serving, self.with_unlisted = common, common.serving, with_unlisted
        self.lexicon = lexicon_of(self._descriptions(), self._benchmarks())
        self.model_names = (self.lexicon.models, self.serving.models)
        self.whole: Index | None = None
        if not with_unlisted and Project.objects.filter(unlisted_count__gt=0).exists():
            self.whole = Index(common, with_unlisted=True)
        # What a run must meet to be in it, and the column in which a group counts those.
        self.run_filters: dict[str, Any] = {"unlisted": False} if self.whole else {}
        self.size = "size" if with_unlisted else "listed_size"
        self.ranked = ComparisonGroup.objects.filter(**{f"{self.size}__gt": 0})
        self.tallies = self._tallies()

        has_runs = HAS_STANDING_RUNS if with_unlisted else Q(run_count__gt=0)
        self.hardware = {row.id: row for row in Hardware.objects.filter(has_runs).order_by("id")}
        self.gpus = hardware_names(self.hardware.values())
        for name in self.serving.accelerators_by_key:
            self.gpus.setdefault(name, set())
        sources = listed_sources() if with_unlisted else listed_sources().exclude(ONLY_UNLISTED)
        self.sources = list(sources.order_by("id").values_list("id", "slug", "name"))
        # They are of built-in problems, which are real operations once measured on a GPU.
        on_gpus = self.ranked.filter(operation__among=common.example_operations).exclude(
            hardware__architecture=CPU
        )
        self.examples = common.example_operations - {*on_gpus.values_list("operation", flat=True)}

    def starts_a_model(self, key: str) -> bool:
        return any(key in names.by_start for names in self.model_names)

    def _descriptions(self) -> tuple[Description, ...]:
        operations, listed = self.common.operations.values(), self.common.listed_operations
        return tuple(each for each in operations if self.with_unlisted or each.id in listed)

    def _benchmarks(self) -> tuple[Benchmark, ...]:
        loose = self.common.loose_groups
        names = sorted(owner for owner in loose if isinstance(owner, str))
        return tuple(Benchmark(name, loose[name][0].get_absolute_url()) for name in names)

    def _group_counts(self) -> dict[int, dict[int | None, int]]:
        """By operation and device. Coverage has nearly all, so only the rest are counted."""
        counts: dict[int, dict[int | None, int]] = defaultdict(dict)
        for operation, device, count in self.common.coverage:
            counts[operation][device] = count
        linked = self.ranked.filter(operation__isnull=False)
        uncovered = [linked.filter(hardware=None)]
        if self.with_unlisted:
            unlisted = Run.objects.current().filter(unlisted=True).values("group")
            uncovered.append(linked.filter(id__in=unlisted, listed_size=0, hardware__isnull=False))
        for groups in uncovered:
            rows = groups.values_list("operation", "hardware").annotate(n=Count("*"))
            for operation, device, count in rows:
                counts[operation][device] = counts[operation].get(device, 0) + count
        return counts

    def _tallies(self) -> dict[Entry, Tally]:
        common, group_counts = self.common, self._group_counts()
        tallies = {}
        for key, entry in self.lexicon.by_id.items():
            run_count = common.run_counts[key]
            if self.with_unlisted:
                run_count += common.unlisted_counts[key]
            loose = common.loose_groups.get(key, [])
            tallies[entry] = _tally(run_count, group_counts.get(key, {}), loose)
        for name, entry in self.lexicon.by_benchmark.items():
            loose = common.loose_groups[name]
            tallies[entry] = _tally(sum(group.size for group in loose), {}, loose)
        return tallies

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


def _tally(
    run_count: int, group_counts: Mapping[int | None, int], loose: list[ComparisonGroup]
) -> Tally:
    if not loose:
        return Tally(run_count, tuple(group_counts), sum(group_counts.values()), ())
    hardware = tuple({*group_counts, *(group.hardware_id for group in loose)})
    group_count = sum(group_counts.values()) + len(loose)
    return Tally(run_count, hardware, group_count, tuple(group.id for group in loose))


# Just after a change, some threads still read the state before it.
@lru_cache(maxsize=2)
def _index_at(token: str) -> Index:
    return Index(Common())


_building = Lock()


def current_index() -> Index:
    token = current_token()
    if not token:
        return Index(Common())
    # Other threads wait for the one that builds it.
    with _building:
        return _index_at(token)
