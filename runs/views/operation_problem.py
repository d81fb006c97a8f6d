"""The parts of an operation's page that show its problem: the reference, and how to take it on."""

from typing import NamedTuple

from django.utils.safestring import SafeString

from runs.models import ComparisonGroup
from runs.policy import reproducing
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


class Challenge(NamedTuple):
    fetch: str
    measure: str
    # The one whose case is measured, and why that cannot be done.
    group: ComparisonGroup | None
    missing: list[str]


def challenge_of(problem: Problem, in_view: list[ComparisonGroup], server: str) -> Challenge | None:
    """For the first of the groups that has a single case."""
    if problem.missing:
        return None
    slug, spec = problem.operation.slug, problem.operation.spec
    group = next((each for each in in_view if each.workload and not each.workload.is_suite), None)
    case = group.workload if group else None
    return Challenge(
        reproducing.fetch_command(slug, server),
        reproducing.measure_command(slug, server, spec, case.axes if case else {}),
        group,
        problem.inputs_missing(case) if case else [],
    )
