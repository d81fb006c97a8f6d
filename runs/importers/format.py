from collections.abc import Callable
from dataclasses import dataclass

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.options import SET_UP_FACTS


@dataclass(frozen=True)
class Format:
    """`read` gets all of a batch's files in this format, as they may refer to each other."""

    name: str
    title: str
    recognises: Callable[[InputFile], bool]
    read: Callable[[list[InputFile], Bundle], None]
    facts: tuple[str, ...] = ()
    # Its files hold manifests, which no fact changes.
    is_published_as_written: bool = False
    # It also takes Python files, which no other format is asked about: code may quote anything.
    takes_code: bool = False

    @property
    def all_facts(self) -> tuple[str, ...]:
        """Its own, and those of the set-up, which every tool's file takes."""
        return self.facts if self.is_published_as_written else (*self.facts, *SET_UP_FACTS)
