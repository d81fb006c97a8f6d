"""What a column can mean, and how a person says so."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from runs.importers.options import SET_UP_FACTS
from runs.importers.readings.groups import FirstGroups
from runs.manifests.problems import InvalidInput

ROLES = {
    "operation": "Operation",
    "implementation": "Implementation",
    "parameter": "Parameter",
    "shape": "Shape",
    "value": "Ranked value",
    "figure": "Further figure",
    "spread": "Spread",
    "repetition": "Repetition",
    "status": "Status",
    "device": "Device",
    "date": "Date",
    "ignore": "Ignored",
    "correct": "Output is correct",
    "checked": "Output was checked",
    "axes": "Named parameters",
    "unit": "Unit",
    "statistic": "Statistic",
    "samples": "Sample count",
    "project": "Project",
    "version": "Version",
    "repository": "Repository",
    "license": "Licence",
    "harness": "Harness",
    "timer": "Timer",
    "cuda": "CUDA version",
    "driver": "Driver version",
    "notes": "Notes",
    # For a cell such as `RMSNorm (Triton)`.
    "operation+implementation": "Operation (implementation)",
    "implementation+operation": "Implementation (operation)",
    "implementation+parameter": "Implementation (parameter)",
    "implementation+device": "Implementation (device)",
}
# The role of a column that has to be asked about.
UNDECIDED = "undecided"
# The facts that say how one table is laid out, each with its choices if it has a fixed few.
LAYOUT_FACTS: dict[str, tuple[str, ...]] = {
    "section": (),
    "headings": ("implementation", "parameter", "device", "operation", "mixed"),
    "fill_down": (),
    "fill_from_facts": (),
    "repeated_rows": ("merge",),
    "summary_rows": ("skip", "keep"),
    "zeros": ("skip",),
    "reference": (),
    "tolerance": (),
    "no_verdict": (),
    "written_by": ("triton", "other"),
}
TABLE_FACTS = (
    *("gpu", "observed_at", "unit", "operation", "implementation", "statistic", "checked"),
    *("harness", "timer", "cuda", *SET_UP_FACTS, "dtype", "axes", "date_order"),
    *("project", "version", "repository", "license", *LAYOUT_FACTS),
)


@dataclass
class TableReading:
    """How one table was read, to show to whoever brought it."""

    file: str
    line: int
    # Its heading or its sheet's name, with a number if the file has that twice.
    name: str
    is_skipped: bool = False
    # By heading, in the table's order.
    roles: dict[str, str] = field(default_factory=dict)
    # The guess or the question behind a role, by heading.
    remarks: dict[str, str] = field(default_factory=dict)
    # Without the columns that are empty.
    first_rows: list[dict[str, str]] = field(default_factory=list)
    # For each ranked column of a wide table, the implementation that it stands for.
    implementations: dict[str, str] = field(default_factory=dict)
    # Those of this table alone, given or guessed.
    facts: dict[str, str] = field(default_factory=dict)
    guessed_facts: list[str] = field(default_factory=list)
    asked_facts: list[str] = field(default_factory=list)
    # Sentences.
    guesses: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    groups: FirstGroups = field(default_factory=FirstGroups)


def names_of(tables: Sequence[TableReading]) -> list[str]:
    """Each table's file, with its line if the file has several."""
    in_file = Counter(table.file for table in tables)
    names: dict[str, None] = {}
    for table in tables:
        name = table.file if in_file[table.file] == 1 else f"{table.file}:{table.line}"
        names[f"{name} ({len(names) + 1})" if name in names else name] = None
    return list(names)


def columns_of(tables: Sequence[TableReading]) -> dict[str, dict[str, str]]:
    """The roles of each table that was read."""
    read = [table for table in tables if not table.is_skipped]
    return {name: table.roles for name, table in zip(names_of(read), read, strict=True)}


def described(columns: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    """Lines to print. Tables that were read alike are described once."""
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, roles in columns.items():
        alike.setdefault(tuple(roles.items()), []).append(name)
    for pairs, (name, *others) in alike.items():
        yield f"columns of {name}{f' and {len(others):,} more' if others else ''}:"
        for role in (UNDECIDED, *ROLES):
            headings = [heading for heading, given in pairs if given == role]
            if headings:
                yield f"  {role}: {', '.join(headings)}"


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """`HEADING=ROLE` pairs. A heading may hold an equals sign itself."""
    columns = {}
    for pair in pairs:
        heading, _, role = (part.strip() for part in pair.rpartition("="))
        if not heading or role.lower() not in ROLES:
            message = f"must be HEADING=ROLE (found {pair!r}). The roles are {', '.join(ROLES)}"
            raise InvalidInput.at("--column", message)
        columns[heading] = role.lower()
    return columns
