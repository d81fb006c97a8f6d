from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from runs.manifests.limits import Limits

# The facts that every tool's file takes; `results/set_up.py` applies them.
SET_UP_FACTS = ("driver", "toolkit", "setup")
# Called with the stage's name, how much of it is done, and its total.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """For callers that show none."""


@dataclass(frozen=True)
class ReadOptions:
    format: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    only: str = ""
    keep_logs: bool = True
    limits: Limits = field(default_factory=Limits)
    # About how much of a batch may stay in memory, which is faster than its temporary file.
    memory_bytes: int = 0
    # The role of a table's column, by its heading. It replaces the role that would be inferred.
    columns: Mapping[str, str] = field(default_factory=dict)
    # What is settled for each table on its own; see `readings/saved.py`.
    reading: Mapping[str, Any] = field(default_factory=dict)

    @property
    def all_facts(self) -> dict[str, str]:
        """With those of the saved reading, which give way."""
        return {**self.reading.get("facts", {}), **self.facts}

    def stored(self) -> dict[str, Any]:
        """What an import keeps of them, as JSON."""
        always = {"format": self.format, "only": self.only, "keep_logs": self.keep_logs}
        of_tables = {"columns": dict(self.columns), "reading": dict(self.reading)}
        given = {name: value for name, value in of_tables.items() if value}
        return always | {"facts": dict(self.facts)} | given

    def wants(self, *names: str) -> bool:
        """Whether `only`, a glob or else a part of a name, matches any of a benchmark's names."""
        if not self.only:
            return True
        pattern = self.only.casefold()
        is_glob = any(char in pattern for char in "*?[")
        return any(
            pattern in name or (is_glob and fnmatchcase(name, pattern))
            for name in map(str.casefold, names)
        )
