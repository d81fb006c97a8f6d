"""The actions that say which operations are one problem."""

from runs.actions import joining
from runs.admin.reasons import reason_action

JOINING_ACTIONS = [
    reason_action(
        "Join as one problem",
        joining.join_operations,
        explanation="Search lists them as one entry, and their cases with equal sizes and types "
        "are shown as the same work, measured another way. No rank changes.",
        done="Joined.",
        # It takes two, so it is only in the list.
        offered=lambda operation: False,
    ),
    reason_action(
        "Part from the others",
        joining.part_operations,
        explanation="Each that you selected is then the same work as no other operation, "
        "whatever its name and signature. If only one is the odd one out, select it alone.",
        done="Operations parted: {count}.",
        offered=lambda operation: operation.join_key or not operation.is_apart,
    ),
    reason_action(
        "Undo joining or parting",
        joining.undo_joining,
        explanation="Their names and signatures decide again what they are the same work as.",
        done="Operations left to the rules: {count}.",
        offered=lambda operation: operation.join_key or operation.is_apart,
    ),
]
