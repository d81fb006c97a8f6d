"""The one rule for whether a run is ranked."""

from runs.policy.units import UNITS

REASONS = {
    "not_passed": "It did not pass.",
    "retracted": "It was retracted.",
    "superseded": "A corrected run supersedes it.",
    "withdrawn": "It was withdrawn.",
    "held": "Its value looks impossible, so it is held until a curator clears it.",
    "unknown_unit": "Its unit is not one that the index knows how to order.",
}


def ineligible_reasons(
    *,
    status: str,
    unit: str,
    retracted: bool = False,
    superseded: bool = False,
    withdrawn: bool = False,
    held: bool = False,
) -> list[str]:
    """Keys of REASONS; none for a run that is ranked."""
    applies = {
        "not_passed": status != "passed",
        "retracted": retracted,
        "superseded": superseded,
        "withdrawn": withdrawn,
        "held": held,
        "unknown_unit": bool(unit) and unit not in UNITS,
    }
    return [reason for reason in REASONS if applies[reason]]
