"""The words, axes and models of every operation, and which operations each one finds."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from sys import intern

from django.db.models import Q

from runs.models import Operation, OperationAlias, OperationTag
from runs.policy.named_models import ModelNames
from runs.policy.names import readable_name, slugify
from runs.policy.words import key_of
from runs.search.axes import COMMON_NAMES, core_of
from runs.search.entries import MODEL_TAG, Entry
from runs.search.words import SYNONYM_WORDS


class Lexicon:
    def __init__(self, benchmarks: Iterable[str], with_unlisted: bool) -> None:
        """`benchmarks` are the names that runs give to operations that are not stored."""
        self.entries: list[Entry] = []
        self.by_id: dict[int, Entry] = {}
        self.by_benchmark: dict[str, Entry] = {}
        self.by_key: dict[str, list[Entry]] = defaultdict(list)
        self.postings: dict[str, dict[Entry, float]] = defaultdict(dict)
        self.spellings = Counter(SYNONYM_WORDS)
        self._read_operations(with_unlisted)
        for name in benchmarks:
            self.by_benchmark[name] = Entry(None, slugify(name), readable_name(name))
            self._add(self.by_benchmark[name], [name], [])
        self.name_terms = {term for entry in self.entries for term in entry.name_terms}
        self.families = {entry.family for entry in self.entries}
        self.labels = {label for entry in self.entries for label in entry.labels}
        axes = {axis for entry in self.entries for axis in (*entry.constants, *entry.variables)}
        self.axis_names = {*map(key_of, axes), *map(core_of, axes), *self.labels, *COMMON_NAMES}
        self.models = ModelNames({model for entry in self.entries for model in entry.models})

    def _read_operations(self, with_unlisted: bool) -> None:
        aliases = _grouped(OperationAlias.objects.order_by("id").values_list("operation", "alias"))
        tags = _grouped(
            OperationTag.objects.listed().order_by("id").values_list("operation", "tag")
        )
        wanted = Q(is_listed=True)
        if with_unlisted:
            wanted |= Q(unlisted_count__gt=0)
        operations = Operation.objects.filter(wanted)
        columns = ("id", "slug", "name", "family", "manifest", "dtypes", "manifest__canonical")
        rows = operations.order_by("id").values_list(*columns)
        for row_id, slug, name, family, digest, dtypes, text in rows.iterator(200):
            entry = self.by_id[row_id] = Entry(row_id, slug, name, intern(family), digest)
            entry.dtypes = tuple(map(intern, dtypes))
            entry.read_axes(json.loads(text)["spec"]["axes"])
            self._add(entry, aliases[row_id], tags[row_id])

    def _add(self, entry: Entry, aliases: Sequence[str], tags: Sequence[str]) -> None:
        entry.models = tuple(
            sorted(intern(t.removeprefix(MODEL_TAG)) for t in tags if t.startswith(MODEL_TAG))
        )
        terms, words = entry.weighted_terms(entry.read_name(), aliases, tags)
        for term, weight in terms.items():
            self.postings[term][entry] = weight
        self.spellings.update(word for word in words if not word.isdigit())
        for key in (entry.keys | set(map(key_of, aliases))) - {""}:
            self.by_key[key].append(entry)
        self.entries.append(entry)


def _grouped(pairs: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    grouped = defaultdict(list)
    for row_id, text in pairs:
        grouped[row_id].append(text)
    return grouped
