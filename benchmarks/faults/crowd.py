"""Readers and note writers who carry on through a drill, and what they met."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from uuid import UUID

from benchmarks.faults.checks import LONGEST_WAIT, check, column
from benchmarks.faults.clients import Visitor
from benchmarks.site import Site
from benchmarks.synthetic import SOURCES

READERS, MOST_ROUNDS, PAUSE_SECONDS = 2, 3000, 0.3


class Crowd:
    def __init__(self, port: int, run: str, importing: int) -> None:
        self.visitor, self.run, self.importing = Visitor(port), run, importing
        self.last_imported = f"/api/v1/runs/{UUID(int=4 << 96 | importing - 1)}"
        self.reads: list[tuple[int, float]] = []
        self.writes: list[int] = []
        self.sightings: list[str] = []
        self.acknowledged: list[str] = []
        self.texts_not_returned = 0

    def read(self, number: int) -> None:
        paths = (f"{self.run}?_={number}", "/api/v1/sources", self.last_imported)
        _, sources, last = answers = [self.visitor.ask(path) for path in paths]
        self.reads += [(answer.status, answer.seconds) for answer in answers]
        if sources.status == 200:
            # An import writes its sources first, then its runs, and their counts last.
            listed = json.loads(sources.text)["sources"]
            counts = [each["runCount"] for each in listed if each["slug"] in SOURCES]
            is_whole = sum(counts) == self.importing and last.status != 404
            self.sightings.append("none" if not counts else "all" if is_whole else "half")

    def write(self, writer: Visitor, name: int, number: int) -> None:
        body = f"Note {number} of writer {name}."
        answer = writer.note(self.run, body)
        self.writes.append(answer.status)
        if answer.status == 302:
            self.acknowledged.append(body)
        elif body not in answer.text:
            self.texts_not_returned += 1

    def report(self, site: Site) -> None:
        stored = set(column(site, "SELECT body FROM attestations_attestation"))
        lost, sightings = set(self.acknowledged) - stored, dict(Counter(self.sightings))
        seen = f"{len(lost)} of {len(self.acknowledged):,} lost"
        check("No acknowledged note is lost", self.acknowledged and not lost, seen)
        check("Readers see all of the import or none", set(sightings) == {"none", "all"}, sightings)
        statuses = dict(Counter([status for status, _ in self.reads] + self.writes))
        check("Nobody gets a 500 (0 is a broken connection)", 500 not in statuses, statuses)


@contextmanager
def gathered(crowd: Crowd, writers: list[Visitor]) -> Iterator[None]:
    stop, deadline = threading.Event(), time.monotonic() + 3 * LONGEST_WAIT

    def repeat(step: Callable[[int], None]) -> None:
        for number in range(MOST_ROUNDS):
            step(number)
            if stop.wait(PAUSE_SECONDS) or time.monotonic() > deadline:
                return

    steps: list[Callable[[int], None]] = [crowd.read] * READERS
    steps += [partial(crowd.write, writer, name) for name, writer in enumerate(writers)]
    threads = [threading.Thread(target=repeat, args=[step]) for step in steps]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
