"""The ways in which runs are chosen and fetched."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Self
from uuid import UUID

from django.db import models
from django.db.models import Q

from runs.models.manifest import digest_span
from runs.policy.permalinks import parse_ref
from runs.policy.states import (
    CORRECTIONS,
    FLAGGED,
    HISTORICAL,
    STATES,
    UNRANKING,
    Correction,
    RunState,
)
from runs.policy.units import UNITS

if TYPE_CHECKING:
    from runs.models.run import Run  # noqa: F401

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
    return Q((f"{column}__gt", 0)) if state is FLAGGED else Q((column, True))


def _outside(states: Iterable[RunState], through: str = "") -> Q:
    return Q(*((through + s.column, None if isinstance(s, Correction) else False) for s in states))


def is_public(through: str = "") -> Q:
    return _outside((state for state in STATES if state.hides), through)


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
SET_ASIDE = reduce(or_, map(in_state, _LISTED_APART), ~Q(status="passed"))


class RunQuerySet(models.QuerySet["Run"]):
    def public(self) -> Self:
        return self.filter(is_public())

    def hidden(self) -> Self:
        """Those of which the public sees only a tombstone."""
        return self.filter(reduce(or_, (in_state(state) for state in STATES if state.hides)))

    def corrected(self) -> Self:
        return self.filter(reduce(or_, map(in_state, CORRECTIONS)))

    def current(self) -> Self:
        """Without projects' histories. Indexes serve this however long those are."""
        return self.filter(historical=False)

    def uncorrected(self) -> Self:
        """Those that stand: neither retracted, superseded nor withdrawn."""
        return self.filter(is_uncorrected())

    def listed(self) -> Self:
        """Those that speak for the index: they stand, and no unlisted project published them."""
        return self.uncorrected().filter(unlisted=False)

    def eligible(self) -> Self:
        return self.filter(ELIGIBLE)

    def newest_first(self) -> Self:
        return self.order_by(*NEWEST_FIRST)

    def with_context(self) -> Self:
        """Everything that a table row shows, in the same query."""
        bulky = ("group__outline", "group__history", "group__workload__bounds")
        return self.select_related(*_CONTEXT).defer(*bulky)

    def with_setup(self) -> Self:
        return self.select_related(*_CONTEXT, "group__protocol", "group__environment")

    def matching(self, ref: str) -> Self:
        """Runs that an address, a digest, 8 or more of its digits, or a UUID could mean."""
        if (parsed := parse_ref(ref)) is None:
            return self.none()
        if isinstance(parsed, UUID):
            return self.filter(aliases=parsed)
        return self.filter(manifest__digest__range=digest_span(parsed))
