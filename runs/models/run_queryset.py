"""The ways in which runs are chosen and fetched."""

import re
from typing import TYPE_CHECKING, Self
from uuid import UUID

from django.db import models
from django.db.models import Q

from runs.models.manifest import digest_span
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
# The query form of `ineligible_reasons`; a test holds the two together.
ELIGIBLE = Q(
    status="passed",
    retracted_at=None,
    superseded_by=None,
    withdrawn_at=None,
    held=False,
    unit__in=list(UNITS),
)

# Spelled out, and without the rule on units, so that a partial index can serve it.
SET_ASIDE = (
    ~Q(status="passed")
    | Q(retracted_at__isnull=False)
    | Q(superseded_by__isnull=False)
    | Q(held=True)
)


class RunQuerySet(models.QuerySet["Run"]):
    def listed(self) -> Self:
        """All that the public may see."""
        return self.filter(withdrawn_at=None)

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
        """Runs that a digest, 8 or more of its digits, or a catalog UUID could mean."""
        ref = ref.strip().lower()
        if match := re.fullmatch(r"(?:sha256:)?([0-9a-f]{8,64})", ref):
            return self.filter(manifest__digest__range=digest_span(match[1]))
        if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", ref):
            return self.filter(aliases=UUID(ref))
        return self.none()
