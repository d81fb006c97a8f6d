"""Columns for `only`. Building a query costs more for each column than running it does.

A column that is read but not named here costs a query for each row. Tests pin pages' counts.
"""

from runs.policy.states import STATES

# What it takes to name a run, give its result with its marks, and hold it against another.
_RESULT = (
    "manifest",
    "name",
    "status",
    "group",
    "implementation_digest",
    "value",
    "unit",
    "statistic",
    "low",
    "high",
    "minimum",
    "maximum",
    "observed_at",
    "evidence",
    "source_native",
    *(state.column for state in STATES),
)


def result_columns(through: str = "") -> list[str]:
    """`through` is the path to the run, such as `leader__`."""
    return [through + column for column in _RESULT]


def named_result_columns(through: str = "") -> list[str]:
    """With its implementation's name. The query must select that link."""
    return [*result_columns(through), f"{through}implementation__name"]
