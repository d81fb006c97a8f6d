from collections.abc import Callable
from dataclasses import dataclass

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile


@dataclass(frozen=True)
class Format:
    """`read` gets all of a batch's files in this format, as they may refer to each other."""

    name: str
    title: str
    recognises: Callable[[InputFile], bool]
    read: Callable[[list[InputFile], Bundle], None]
    facts: tuple[str, ...] = ()
