"""What search remembers of one operation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from sys import intern
from typing import Any

from django.urls import reverse

from runs.policy.words import key_of, split_words
from runs.policy.workloads import NOT_SIZES
from runs.search.axes import axes_named
from runs.search.dtypes import answers_to, dtype_named, working_dtypes
from runs.search.words import broader, stem, terms_of

# How much a word counts, by where it was found.
IN_NAME, IMPLIED, IN_FAMILY, IN_TAG = 1.0, 0.92, 0.8, 0.65
FAMILY_BONUS = 0.04
SHORTHAND = re.compile(r"([a-z]+)([0-9]{1,15})")
MODEL_TAG = "model:"


@dataclass(eq=False, slots=True)
class Entry:
    """An operation, or a benchmark that runs name while its operation is not stored (`id` None)."""

    id: int | None
    slug: str
    name: str
    family: str = ""
    digest: str = ""
    dtypes: tuple[str, ...] = ()
    constants: dict[str, int] = field(default_factory=dict)
    variables: tuple[str, ...] = ()
    # The shorthand in its name: `h` of `h4096`, with the axis that it stands for.
    labels: dict[str, str] = field(default_factory=dict)
    name_terms: tuple[str, ...] = ()
    name_dtypes: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    # The page that stands in for a benchmark's own.
    loose_url: str = ""

    def get_absolute_url(self) -> str:
        return reverse("operation", args=[self.slug]) if self.id else self.loose_url

    @property
    def working_dtypes(self) -> tuple[str, ...]:
        return working_dtypes(self.name_dtypes, self.dtypes)

    def has_dtype(self, dtype: str) -> bool:
        return any(dtype in answers_to(each) for each in self.working_dtypes)

    def axes_for(self, name: str) -> list[str]:
        axes = [*self.constants, *self.variables]
        if name in self.labels and name not in axes:
            return [self.labels[name]]
        return axes_named(name, tuple(axes)) if name else axes

    def read_axes(self, axes: Mapping[str, Mapping[str, Any]]) -> None:
        sizes = {intern(name): axis for name, axis in axes.items() if name not in NOT_SIZES}
        self.constants = {name: axis["value"] for name, axis in sizes.items() if "value" in axis}
        self.variables = tuple(
            name
            for name, axis in sizes.items()
            if axis["role"] == "variable" and "value" not in axis
        )

    def read_name(self) -> list[str]:
        """Sets sizes and dtypes aside, and returns the words that are left."""
        words = []
        for word in split_words(self.name):
            dtype = dtype_named(word)
            if dtype:
                self.name_dtypes += (dtype,)
            elif not self._read_label(word):
                words.append(word)
        self.name_terms = tuple(dict.fromkeys(intern(term) for term, _, _ in terms_of(words)))
        return words

    def _read_label(self, word: str) -> bool:
        match = SHORTHAND.fullmatch(word)
        if not match or len(match[1]) > 4:
            return False
        equal = [axis for axis, value in self.constants.items() if value == int(match[2])]
        if equal:
            self.labels[intern(match[1])] = (axes_named(match[1], tuple(equal)) or equal)[0]
        return bool(equal)

    def weighted_terms(
        self, name_words: list[str], aliases: Iterable[str], tags: Iterable[str]
    ) -> tuple[dict[str, float], set[str]]:
        """Every term that finds it, and the words that those came from."""
        texts = [
            (IN_NAME, name_words),
            *((IMPLIED, self._plain(each)) for each in {self.slug, *aliases}),
            (IN_FAMILY, split_words(self.family)),
            *((IN_TAG, split_words(tag.removeprefix(MODEL_TAG))) for tag in tags),
        ]
        terms: dict[str, float] = {}
        for weight, words in texts:
            for term, start, end in terms_of(words):
                terms[term] = max(terms.get(term, 0), weight)
                parts = map(stem, words[start:end]) if end - start > 1 else ()
                for implied in (*broader(term), *parts):
                    terms[implied] = max(terms.get(implied, 0), weight * IMPLIED)
        for term in {term for term, _, _ in terms_of(split_words(self.family))}:
            terms[term] += FAMILY_BONUS
        return terms, {word for _, words in texts for word in words}

    def _plain(self, text: str) -> list[str]:
        labelled = {f"{label}{self.constants[axis]}" for label, axis in self.labels.items()}
        return [word for word in split_words(text) if word not in labelled]

    @property
    def keys(self) -> set[str]:
        return {key_of(self.slug), key_of(self.name)}
