"""The first groups that a table gives. A misreading shows there sooner than in roles or counts."""

from dataclasses import dataclass, field
from typing import Any

from runs.policy.groups import GroupIdentity
from runs.policy.primary import primary_of
from runs.policy.ranking import Contender, contest_text, rank
from runs.policy.units import format_value, lower_is_better

GROUPS_OF_A_TABLE = 6
RUNS_OF_A_GROUP = 20


@dataclass
class Group:
    operation: str
    case: str
    hardware: str
    is_checked: bool
    unit: str
    members: list[Contender] = field(default_factory=list)
    # The digests of its members' implementations.
    kernels: set[str] = field(default_factory=set)

    def as_json(self) -> dict[str, Any]:
        ranked = rank(self.members, lower_is_better(self.unit))[:RUNS_OF_A_GROUP]
        runs = [
            {
                "implementation": member.implementation,
                "rank": place,
                "value": member.value,
                "unit": self.unit,
                "display": format_value(member.value, self.unit),
            }
            for place, member in ranked
        ]
        return {
            "operation": self.operation,
            "case": self.case,
            "hardware": self.hardware,
            "checked": self.is_checked,
            "leader": runs[0]["implementation"],
            "runs": runs,
            "size": len(self.members),
            "kernels": len(self.kernels),
            "contest": contest_text(len(self.kernels), len(self.members)),
        }


@dataclass(frozen=True)
class AddedRun:
    """A run's spec, with what its parts are called."""

    spec: dict[str, Any]
    implementation: str
    operation: str
    case: str
    hardware: str
    is_checked: bool


class FirstGroups:
    def __init__(self) -> None:
        self.shown: dict[GroupIdentity, Group] = {}
        self.failed_runs = 0
        self._seen: set[int] = set()

    @property
    def total(self) -> int:
        return len(self._seen)

    def add(self, run: AddedRun) -> None:
        primary = primary_of(run.spec)
        if not primary:
            self.failed_runs += 1
            return
        identity = GroupIdentity.of(run.spec, primary)
        self._seen.add(hash(identity))
        if identity not in self.shown and len(self.shown) < GROUPS_OF_A_TABLE:
            self.shown[identity] = Group(
                run.operation, run.case, run.hardware, run.is_checked, primary.unit
            )
        if identity in self.shown:
            self.shown[identity].kernels.add(run.spec["implementationDigest"])
            members = self.shown[identity].members
            members.append(
                Contender(len(members), primary.value, implementation=run.implementation)
            )
