"""The words, axes and models of every operation, and which operations each one finds."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from runs.models import Manifest
from runs.policy.named_models import ModelNames
from runs.policy.names import readable_name, slugify
from runs.policy.words import key_of
from runs.search.axes import COMMON_NAMES, core_of
from runs.search.entries import MODEL_TAG, Entry
from runs.search.words import SYNONYM_WORDS


class Description(NamedTuple):
    """All that a lexicon knows of an operation, beside the manifest with this digest."""

    id: int
    slug: str
    name: str
    family: str
    digest: str
    dtypes: tuple[str, ...]
    aliases: tuple[str, ...]
    tags: tuple[str, ...]


class Benchmark(NamedTuple):
    """The name that runs give to an operation that is not stored, and its largest group's page."""

    name: str
    url: str


class Lexicon:
    """It follows from its arguments alone, since a manifest never changes."""

    def __init__(self, operations: Sequence[Description], benchmarks: Sequence[Benchmark]) -> None:
        self.entries: list[Entry] = []
        self.by_id: dict[int, Entry] = {}
        self.by_benchmark: dict[str, Entry] = {}
        self.by_key: dict[str, list[Entry]] = defaultdict(list)
        self.postings: dict[str, dict[Entry, float]] = defaultdict(dict)
        self.spellings = Counter(SYNONYM_WORDS)
        self._add_operations(operations)
        for name, url in benchmarks:
            self.by_benchmark[name] = Entry(None, slugify(name), readable_name(name), loose_url=url)
            self._add(self.by_benchmark[name], [name], [])
        self.name_terms = {term for entry in self.entries for term in entry.name_terms}
        self.families = {entry.family for entry in self.entries}
        self.labels = {label for entry in self.entries for label in entry.labels}
        axes = {axis for entry in self.entries for axis in (*entry.constants, *entry.variables)}
        self.axis_names = {*map(key_of, axes), *map(core_of, axes), *self.labels, *COMMON_NAMES}
        self.models = ModelNames({model for entry in self.entries for model in entry.models})

    def _add_operations(self, operations: Sequence[Description]) -> None:
        by_digest = {}
        for each in operations:
            entry = Entry(each.id, each.slug, each.name, intern(each.family), each.digest)
            entry.dtypes = tuple(map(intern, each.dtypes))
            self.by_id[each.id] = by_digest[each.digest] = entry
        manifests = Manifest.objects.filter(digest__among=by_digest)
        for digest, text in manifests.values_list("digest", "canonical").iterator(200):
            by_digest[digest].read_axes(json.loads(text)["spec"]["axes"])
        for each in operations:
            self._add(self.by_id[each.id], each.aliases, each.tags)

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


# Most changes to a site describe no operation anew. One is with unlisted runs, and one without.
@lru_cache(maxsize=2)
def lexicon_of(operations: tuple[Description, ...], benchmarks: tuple[Benchmark, ...]) -> Lexicon:
    return Lexicon(operations, benchmarks)
