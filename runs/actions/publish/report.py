from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from runs.importers.readings.proposal import Outline, proposal_of
from runs.importers.readings.roles import TableReading
from runs.manifests import kinds
from runs.manifests.problems import Problem

# What a report counts, and the kinds of manifest in each.
SUBJECTS = {
    "projects": (kinds.PROJECT,),
    "operations": (kinds.OPERATION,),
    "workloads": kinds.WORKLOADS,
    "implementations": (kinds.IMPLEMENTATION,),
    "protocols": (kinds.PROTOCOL,),
    "environments": (kinds.ENVIRONMENT,),
    "runs": (kinds.RUN,),
    "servingParts": kinds.SERVING_PARTS,
    "servingRuns": (kinds.SERVING_RUN,),
}
_WORDS = {
    "servingParts": "served models, stacks, configurations and workloads",
    "servingRuns": "serving runs",
}


def subject_words(subject: str) -> str:
    return _WORDS.get(subject, subject)


def added_up(*counts: dict[str, int]) -> dict[str, Any]:
    return {name: sum(each[name] for each in counts) for name in counts[0]}


@dataclass
class ImportReport:
    """What a batch would change, or did."""

    totals: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SUBJECTS, 0))
    new: Counter[str] = field(default_factory=Counter)
    retracted: int = 0
    superseded: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    published: bool = False
    # Each file's format, and how each of their tables was read.
    formats: dict[str, str] = field(default_factory=dict)
    tables: list[TableReading] = field(default_factory=list)

    @property
    def proposal(self) -> Outline | None:
        return proposal_of(self.tables, self.skipped)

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
