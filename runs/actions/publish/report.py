from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from runs.manifests import kinds
from runs.manifests.problems import Problem

# What a report counts, and the bundle's shelves that hold each.
SUBJECTS = {
    "projects": (kinds.PROJECT,),
    "operations": (kinds.OPERATION,),
    "workloads": kinds.WORKLOADS,
    "implementations": (kinds.IMPLEMENTATION,),
    "protocols": (kinds.PROTOCOL,),
    "environments": (kinds.ENVIRONMENT,),
    "runs": (kinds.RUN,),
}


@dataclass
class Report:
    """What a batch would change, or did."""

    totals: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SUBJECTS, 0))
    new: Counter[str] = field(default_factory=Counter)
    retracted: int = 0
    superseded: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    published: bool = False

    def counts(self) -> dict[str, dict[str, int]]:
        return {
            subject: {"new": self.new[subject], "known": total - self.new[subject]}
            for subject, total in self.totals.items()
        }

    def as_json(self) -> dict[str, Any]:
        return {
            **self.counts(),
            "retracted": self.retracted,
            "superseded": self.superseded,
            "skipped": [{"reason": why, "count": count} for why, count in self.skipped.items()],
            "warnings": self.warnings,
            "errors": [{"where": error.where, "message": error.message} for error in self.errors],
            "published": self.published,
        }
