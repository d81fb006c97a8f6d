"""Why a run of either kind may have no rank."""

from runs.policy.serving import NOT_VALID, TOO_MANY_FAILED
from runs.policy.states import UNRANKING
from runs.policy.units import UNITS

# In the order in which they are told.
REASONS = {
    "not_passed": "It did not pass.",
    NOT_VALID: "Its result is not valid.",
    TOO_MANY_FAILED: "Too many of its requests failed.",
    **{state.name: state.unranks for state in UNRANKING},
    "unknown_unit": "Its unit is not one that the index knows how to order.",
}


def kernel_faults(status: str, unit: str) -> list[str]:
    """Why a kernel run's own result gives it no rank, whatever curators decide."""
    faults = []
    if status != "passed":
        faults.append("not_passed")
    if unit and unit not in UNITS:
        faults.append("unknown_unit")
    return faults
