"""The one rule for whether a run is ranked."""

from runs.policy.states import UNRANKING
from runs.policy.units import UNITS

REASONS = {
    "not_passed": "It did not pass.",
    **{state.name: state.unranks for state in UNRANKING},
    "unknown_unit": "Its unit is not one that the index knows how to order.",
}


def ineligible_reasons(*, status: str, unit: str, **states: bool) -> list[str]:
    """Keys of REASONS; none for a run that is ranked. `states` go by name, as in `held=True`."""
    applies = {"not_passed": status != "passed", "unknown_unit": bool(unit) and unit not in UNITS}
    return [reason for reason in REASONS if applies.get(reason) or states.get(reason)]
