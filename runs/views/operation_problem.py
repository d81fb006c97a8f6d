"""The part of an operation's page that shows its problem's reference."""

from typing import NamedTuple

from django.utils.safestring import SafeString

from runs.queries.reproduction import Problem
from runs.views.artifact_listing import MOST_CHARACTERS, listing_of

_MOST_UNFOLDED_LINES = 30


class Reference(NamedTuple):
    html: SafeString
    lines: int
    is_long: bool
    is_cut: bool


def reference_of(problem: Problem) -> Reference | None:
    code = problem.reference
    if not code:
        return None
    listing, lines = listing_of(code[:MOST_CHARACTERS], "reference.py"), len(code.splitlines())
    is_long = lines > _MOST_UNFOLDED_LINES
    return Reference(listing.html, lines, is_long, is_cut=listing.characters < len(code))
