"""What a column can mean, and how a person says so."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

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
}
# The role of a column that has to be asked about.
UNDECIDED = "undecided"


@dataclass
class TableReading:
    """How one table was read, to show to whoever brought it."""

    file: str
    line: int
    # By heading, in the table's order.
    roles: dict[str, str]
    # Without the columns that are empty.
    first_rows: list[dict[str, str]] = field(default_factory=list)
    # For each ranked column of a wide table, the implementation that it stands for.
    implementations: dict[str, str] = field(default_factory=dict)


def columns_of(tables: Sequence[TableReading]) -> dict[str, dict[str, str]]:
    """Each table's roles, under its file's name, and its line if the file has several."""
    in_file = Counter(table.file for table in tables)
    named: dict[str, dict[str, str]] = {}
    for table in tables:
        name = table.file if in_file[table.file] == 1 else f"{table.file}:{table.line}"
        named[f"{name} ({len(named) + 1})" if name in named else name] = table.roles
    return named


def described(columns: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    """Lines to print. Tables that were read alike are described once."""
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, roles in columns.items():
        alike.setdefault(tuple(roles.items()), []).append(name)
    for pairs, (name, *others) in alike.items():
        yield f"columns of {name}{f' and {len(others):,} more' if others else ''}:"
        for role in (UNDECIDED, *ROLES):
            if headings := [heading for heading, given in pairs if given == role]:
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
