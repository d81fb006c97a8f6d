"""Projects and authors, found by name without a walk through them all."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from django.urls import reverse

from runs.policy.words import key_of, split_words

# What a maker is looked up by, and the value: its id, key, slug or slug key.
Label = tuple[str, str | int]


class Maker(NamedTuple):
    """A project, or an author within one."""

    project_id: int
    slug: str
    name: str
    run_count: int

    @property
    def key(self) -> str:
        return key_of(self.name)

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])


class _Named(NamedTuple):
    """A maker without its number of runs, which nearly every publish changes."""

    project_id: int
    slug: str
    name: str


class _Names:
    def __init__(self, makers: Iterable[_Named], former_slugs: Iterable[tuple[str, int]]) -> None:
        self.by_label: dict[Label, list[_Named]] = defaultdict(list)
        # Each name from each of its words onward.
        self._tails: list[tuple[str, _Named]] = []
        for maker in makers:
            for label in (
                ("id", maker.project_id),
                ("key", key_of(maker.name)),
                ("slug", maker.slug),
                ("slug key", key_of(maker.slug)),
            ):
                self.by_label[label].append(maker)
            words = split_words(maker.name)
            self._tails += [("".join(words[start:]), maker) for start in range(len(words))]
        self._tails.sort()
        for slug, project_id in former_slugs:
            self.by_label["slug", slug] += self.by_label.get(("id", project_id), [])

    def starting(self, key: str) -> Iterator[_Named]:
        for at in range(bisect_left(self._tails, (key,)), len(self._tails)):
            tail, maker = self._tails[at]
            if not tail.startswith(key):
                return
            yield maker


# One is of projects, and one of authors.
@lru_cache(maxsize=2)
def _names_of(makers: frozenset[_Named], former_slugs: frozenset[tuple[str, int]]) -> _Names:
    return _Names(makers, former_slugs)


class Makers:
    """Every look-up answers in the order in which they were given."""

    def __init__(
        self, makers: Iterable[Maker], former_slugs: Iterable[tuple[str, int]] = ()
    ) -> None:
        self.all = list(makers)
        self._places = {
            _Named(maker.project_id, maker.slug, maker.name): place
            for place, maker in enumerate(self.all)
        }
        self._names = _names_of(frozenset(self._places), frozenset(former_slugs))

    def having(self, *labels: Label) -> list[Maker]:
        return self._in_order(
            maker for label in labels for maker in self._names.by_label.get(label, ())
        )

    def with_word_starting(self, *keys: str) -> list[Maker]:
        return self._in_order(maker for key in keys for maker in self._names.starting(key))

    def _in_order(self, found: Iterable[_Named]) -> list[Maker]:
        return [self.all[place] for place in sorted({self._places[maker] for maker in found})]
