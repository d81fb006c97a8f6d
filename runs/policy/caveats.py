"""What a reader must be told with a table. Every page and format takes its wording from here.

A caveat leaves the site, so it says "KernelIndex" and never "we". It names no implementation,
project or operation, as a snapshot keeps it after a withdrawal.
"""

import re
from collections.abc import Iterable

SOL_ORDER = "The means and the order are KernelIndex’s, not NVIDIA’s."
OWN_ORDER = "Each board’s order is KernelIndex’s, not its source’s."
ONLY_HELD_RUNS = (
    "The counts are of the results held here, so a system may have attempted and solved more."
)
NO_BASELINE = (
    "No speedups: KernelIndex holds no baseline with this device, problem set and, where stated, "
    "precision and cache flush."
)
EMPTY_IS_NOT_ZERO = (
    "A missing figure is not zero: that level was not run, or lacks the baseline or enough samples."
)
MEASURED_ANOTHER_WAY = "The same work on the same device, measured another way. This is no ranking."
DIFFERENT_GROUPS = "Not comparable: these runs are in different groups, so none is the winner."
ONLY_NEWEST_RUNS = "One side has too many runs, so only its newest are considered."
TOO_MANY_PROBLEMS = "The system has too many problems to list. Its scores cover them all."
HISTORY_IS_CUT = (
    "The lead changed too often to list: these are the first leader and the newest ones."
)
UNREVIEWED = "This rests on self-published runs, which nobody reviewed."
LIMITS_STAND_IN = (
    "A latency marked “limit” is not a measurement: it is the most that the workload allows a "
    "valid run."
)
EACH_GROUP_APART = (
    "Each row is the leader of its own group. Groups differ in hardware, workload or round, so "
    "their order is no ranking."
)
SEPARATE_OPERATIONS = (
    "Rows are separate measurements: they cannot be compared, and do not add up to the model’s "
    "time."
)
ONLY_FIRST_OPERATIONS = "The model has more operations than are listed."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def few_runs_held(deepest: int) -> str:
    return (
        f"KernelIndex holds at most {_counted(deepest, 'run')} of a problem, so the counts are of "
        "the results held here: a project may have attempted and solved more."
    )


def systems_left_out(number: int) -> str:
    return f"Left out, as they share no case with the baseline: {_counted(number, 'system')}."


def problems_not_run(number: int) -> str:
    return f"No run of this system is held for the board’s other {_counted(number, 'problem')}."


def levels_without_baseline(levels: Iterable[int | None]) -> str:
    named = " or ".join(f"level {level}" for level in levels)
    return f"No speedups for {named}: KernelIndex holds no times of this baseline there."


def baseline_lacks(problems: int, level: int | None) -> str:
    return (
        f"The baseline has no time for {_counted(problems, 'problem')} of level {level}, "
        "where no system can count as faster."
    )


def far_cases(number: int, tokens: int) -> str:
    return (
        f"Measured only far from {_counted(tokens, 'token')}, where another kernel may be the "
        f"fastest: {_counted(number, 'operation')}."
    )


def operations_not_measured(number: int) -> str:
    return f"No ranked result on this device: {_counted(number, 'operation')}."


def first_rows(shown: int, total: int) -> list[str]:
    """Nothing if the table is whole."""
    return [f"These are the first {shown:,} of {total:,} rows."] if total > shown else []


def source_order(has_other_leader: bool) -> str:
    own = "The ranks are KernelIndex’s, by the measured value."
    if has_other_leader:
        return f"The source’s own order differs: by its SOL score, another run leads. {own}"
    return f"{own} The source orders by its own score."


def over_ceilings(number: int) -> str:
    return f"Left out, as too slow or of unknown latency: {_counted(number, 'configuration')}."


def largest_groups_only(most_runs: int) -> str:
    return f"Only the largest groups, with up to {_counted(most_runs, 'run')}, are included."


def among_rules(rules: Iterable[str]) -> list[str]:
    """The caveats of a snapshot that 0.2.0 froze, which has them only inside its rules."""
    found = []
    for rule in rules:
        depth = re.match(r"The index holds at most ([0-9,]{1,12}) run", rule)
        if depth:
            found.append(few_runs_held(int(depth[1].replace(",", ""))))
        elif rule.endswith("This is our order, not NVIDIA’s."):
            found.append(SOL_ORDER)
        elif rule.startswith("Each system’s best ranked run of each case"):
            found += [OWN_ORDER, ONLY_HELD_RUNS]
        elif rule.startswith("These runs are in different groups"):
            found.append(DIFFERENT_GROUPS)
        elif rule.startswith("Only each side’s newest runs"):
            found.append(ONLY_NEWEST_RUNS)
        elif rule.startswith("These are the first"):
            found.append(rule)
    return found
