"""What every chart has, whatever it draws."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from runs.policy.names import slugify


class Credited(Protocol):
    @property
    def credit(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    # Of the drawing alone, in pixels.
    height: int
    # What was measured, and whose data it is. Only its file says these, as its page does so anyway.
    # A queryset therefore costs the page no query.
    subject: str
    sources: Iterable[Credited]

    @property
    def name(self) -> str:
        """For an address: its title, less any explanation after a colon."""
        return slugify(self.title.partition(":")[0], 60)
