"""The ways in which runs are chosen and fetched."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Self, TypeVar
from uuid import UUID

from django.db import models
from django.db.models import Q

from runs.models.manifest import digest_span
from runs.policy.permalinks import parse_ref
from runs.policy.states import (
    CORRECTIONS,
    FLAGGED,
    HIDING,
    HISTORICAL,
    UNRANKING,
    Correction,
    RunState,
)
from runs.policy.units import UNITS

if TYPE_CHECKING:
    from runs.models.run import Run  # noqa: F401

RunT = TypeVar("RunT", bound=models.Model)
NEWEST_FIRST = ("-observed_at", "-id")
_CONTEXT = (
    "standing",
    "group__workload",
    "implementation",
    "project",
    "operation",
    "hardware",
    "source",
)


def in_state(state: RunState, through: str = "") -> Q:
    """The runs in this state. `through` is the path to them, such as `run__`."""
    column = through + state.column.removesuffix("_id")
    if isinstance(state, Correction):
        return Q((f"{column}__isnull", False))
    if state is FLAGGED:
        return Q((f"{column}__gt", 0))
    return Q((column, True))


def in_any_state(states: Iterable[RunState]) -> Q:
    return reduce(or_, map(in_state, states))


def _outside(states: Iterable[RunState], through: str = "") -> Q:
    condition = Q()
    for state in states:
        unset = None if isinstance(state, Correction) else False
        condition &= Q((through + state.column, unset))
    return condition


def is_public(through: str = "") -> Q:
    return _outside(HIDING, through)


def is_uncorrected(through: str = "") -> Q:
    return _outside(CORRECTIONS, through)


def still_stands(through: str = "") -> Q:
    """Neither corrected nor held, and so part of its series."""
    return _outside((state for state in UNRANKING if state is not HISTORICAL), through)


# The query form of `ineligible_reasons`; a test holds the two together.
ELIGIBLE = Q(status="passed", unit__in=list(UNITS)) & _outside(UNRANKING)
# Without the rule on units, so that a partial index can serve it. A series' earlier results are
# on its own page, and would flood their group's.
_LISTED_APART = [state for state in UNRANKING if not state.hides and state is not HISTORICAL]
SET_ASIDE = ~Q(status="passed") | in_any_state(_LISTED_APART)
# The runs that `listed` leaves out.
NOT_LISTED = in_any_state(CORRECTIONS) | Q(unlisted=True)


class CorrectableQuerySet(models.QuerySet[RunT]):
    """For kernel runs and serving runs."""

    def public(self) -> Self:
        return self.filter(is_public())

    def hidden(self) -> Self:
        """Those of which the public sees only a tombstone."""
        return self.filter(in_any_state(HIDING))

    def corrected(self) -> Self:
        return self.filter(in_any_state(CORRECTIONS))

    def uncorrected(self) -> Self:
        """Those that stand."""
        return self.filter(is_uncorrected())

    def newest_first(self) -> Self:
        return self.order_by(*NEWEST_FIRST)

    def matching(self, ref: str) -> Self:
        """Runs that an address, a digest, 8 or more of its digits, or a UUID could mean."""
        parsed = parse_ref(ref)
        if parsed is None:
            return self.none()
        if isinstance(parsed, UUID):
            return self.filter(aliases=parsed)
        return self.filter(manifest__digest__range=digest_span(parsed))


class RunQuerySet(CorrectableQuerySet["Run"]):
    def current(self) -> Self:
        """Without projects' histories. Indexes serve this however long those are."""
        return self.filter(historical=False)

    def listed(self) -> Self:
        """Those that speak for the index: they stand, and no unlisted project published them."""
        return self.uncorrected().filter(unlisted=False)

    def eligible(self) -> Self:
        return self.filter(ELIGIBLE)

    def with_context(self) -> Self:
        """Everything that a table row shows, in the same query."""
        bulky = ("group__outline", "group__history", "group__workload__bounds")
        return self.select_related(*_CONTEXT).defer(*bulky)

    def with_setup(self) -> Self:
        return self.select_related(*_CONTEXT, "group__protocol", "group__environment")
