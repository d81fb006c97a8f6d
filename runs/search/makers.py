"""Projects and authors, found by name without a walk through them all."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.urls import reverse

from runs.policy.words import key_of, split_words


class Maker(NamedTuple):
    """A project, or an author within one."""

    project_id: int
    slug: str
    name: str
    run_count: int
    key: str

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])


class Makers:
    """Every look-up answers in the order in which they were given."""

    def __init__(
        self, makers: Iterable[Maker], former_slugs: Iterable[tuple[str, int]] = ()
    ) -> None:
        self.all = list(makers)
        self._places: dict[tuple[str, str | int], list[int]] = defaultdict(list)
        # Each name from each of its words onward.
        self._tails: list[tuple[str, int]] = []
        for place, maker in enumerate(self.all):
            for label in (
                ("id", maker.project_id),
                ("key", maker.key),
                ("slug", maker.slug),
                ("slug key", key_of(maker.slug)),
            ):
                self._places[label].append(place)
            words = split_words(maker.name)
            self._tails += [("".join(words[start:]), place) for start in range(len(words))]
        self._tails.sort()
        for slug, project_id in former_slugs:
            self._places["slug", slug] += self._places.get(("id", project_id), [])

    def having(self, *labels: tuple[str, str | int]) -> list[Maker]:
        return self._at(place for label in labels for place in self._places.get(label, ()))

    def with_word_starting(self, *keys: str) -> list[Maker]:
        return self._at(place for key in keys for place in self._starting(key))

    def _starting(self, key: str) -> Iterator[int]:
        at = bisect_left(self._tails, (key,))
        while at < len(self._tails) and self._tails[at][0].startswith(key):
            yield self._tails[at][1]
            at += 1

    def _at(self, places: Iterable[int]) -> list[Maker]:
        return [self.all[place] for place in sorted(set(places))]
