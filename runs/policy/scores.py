"""A system's scores on a suite."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from math import comb, exp, fsum, log
from typing import NamedTuple

from runs.policy.noise import Measured, too_close
from runs.policy.tally import Tally, Won

# The values of p at which `fast_p` is kept.
THRESHOLDS = (0, 0.25, 0.5, 0.8, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5)
KERNELBENCH_PROBLEMS = {1: 100, 2: 100, 3: 50, 4: 20}
_USUAL_BASELINE = re.compile(r"baseline|reference|eager|^(py)?torch$", re.IGNORECASE)


class Speedups(NamedTuple):
    """Over one baseline, on the problems that both solved."""

    shared: int
    geomean: float | None
    # How many are strictly above each of THRESHOLDS.
    above: list[int]
    close_wins: int
    close_losses: int
    # How many are strictly below 1.
    losses: int


def no_baseline() -> Speedups:
    return Speedups(0, None, [], 0, 0, 0)


def speedup(value: float, baseline: float, lower_is_better: bool) -> float:
    quotient = baseline / value if lower_is_better else value / baseline
    return min(max(quotient, 1e-300), 1e300)


def geomean(values: list[float]) -> float | None:
    """Rounded, so that two machines' logarithms give the same stored figure."""
    if not values:
        return None
    # `statistics.geometric_mean` takes four times as long over the same sum.
    mean = exp(fsum(map(log, values)) / len(values))
    return float(f"{mean:.13g}")


def speedups(
    pairs: Iterable[tuple[Measured, Measured]], lower_is_better: bool, band: float
) -> Speedups:
    """Each pair is a run and its baseline."""
    found, close = [], []
    for run, baseline in pairs:
        found.append(speedup(run.value, baseline.value, lower_is_better))
        if run is not baseline and too_close(run, baseline, band):
            close.append(found[-1])
    ordered = sorted(found)
    above = [len(ordered) - bisect_right(ordered, p) for p in THRESHOLDS]
    close_wins = sum(each > 1 for each in close)
    close_losses, losses = len(close) - close_wins, bisect_left(ordered, 1)
    return Speedups(len(found), geomean(found), above, close_wins, close_losses, losses)


def wins_among(above: list[int]) -> int:
    return above[THRESHOLDS.index(1)] if above else 0


def tally(
    found: Speedups, solved: int, baseline_solved: int, problems: int, is_reference: bool = False
) -> Tally:
    """A system against the baseline. A reference fails nothing: what it lacks was not timed."""
    alone = solved - found.shared
    # `close_losses` has the exact ties too, which go to neither side.
    ties = found.shared - wins_among(found.above) - found.losses
    return Tally(
        Won(0 if is_reference else alone, wins_among(found.above), found.close_wins),
        Won(baseline_solved - found.shared, found.losses, max(found.close_losses - ties, 0)),
        problems,
        not_compared=alone if is_reference else 0,
    )


def pass_at(k: int, samples: int, correct_samples: Iterable[int], problems: int) -> float | None:
    """The chance that one of k samples is correct, by the unbiased estimator, over all problems.

    `correct_samples` says of each solved problem how many of its `samples` were correct.
    """
    if k > samples:
        return None
    draws = comb(samples, k)
    lucky_draws = sum(draws - comb(samples - correct, k) for correct in correct_samples)
    return lucky_draws / (draws * problems)


def dense_ranks(merits: Iterable[object]) -> Iterator[int]:
    """1, 1, 2 for merits that are in order."""
    for rank, (_, equals) in enumerate(groupby(merits), 1):
        yield from (rank for _ in equals)


def conditions_agree(a: Mapping[str, str], b: Mapping[str, str]) -> bool:
    """What only one side states is no disagreement."""
    return all(a[name] == b[name] for name in a.keys() & b.keys())


def is_usual_baseline(name: str) -> bool:
    return bool(_USUAL_BASELINE.search(name))


SAMPLE_0_RULE = (
    "Sample 0 of each problem counts. A speedup is the baseline’s mean time over the run’s."
)
COMPILED_RULE = (
    "Compiled is KernelBench’s own flag, which is false too for a missing kernel and an evaluation "
    "that broke off. Correct means that it passed KernelBench’s check and was timed."
)
FAST_P_RULE = (
    "fast_p is the share of all of the level’s problems that are correct with a speedup strictly "
    "above p."
)
PASS_AT_K_RULE = (
    "pass@k uses every sample. It is the mean over all problems of the unbiased estimator "
    "1 - C(n-c, k) / C(n, k), where c is a problem’s correct samples and n the most samples that "
    "the system has of any problem in the level, so a missing sample counts as failed."
)
TALLY_RULE = (
    "If only one of two systems solved a problem, it wins it. If both did, the better one does."
)
# A KernelBench board's order, by the column that it goes by.
KERNELBENCH_ORDERS = {
    "fast_1": "Systems are ordered by fast_1, then by the geometric mean.",
    "net_wins": "Systems are ordered by problems won minus lost, then by the geometric mean.",
    "correct": "With no baseline, systems are ordered by their correct problems.",
}
# As a board and its snapshots state them, by the board's kind.
RULES = {
    "kernelbench": (
        SAMPLE_0_RULE,
        COMPILED_RULE,
        FAST_P_RULE,
        "The geometric mean is over the correct problems that the baseline has too.",
    ),
    "sol": (
        "Each project’s best SOL score on each problem counts. A score is not a percentage: "
        "0.5 is the source’s baseline, and 1 its hardware bound.",
        "Projects are ordered by the mean over all problems, with missing and failed ones as 0.",
    ),
    "shared_cases": (
        "Each system’s best ranked run of each case counts.",
        "The geometric mean is over the cases that a system shares with the baseline. Systems are "
        "ordered by how many they share, then by that mean.",
    ),
}
SET_ASIDE_RULE = "Held and retracted runs do not score. Flagged, disputed and exposed ones do."


def close_rule(band: float) -> str:
    return (
        "Two runs are too close to call when their 95% intervals overlap, or they differ by less "
        f"than {band * 100:g}%. An overlap does not count if their samples’ ranges do not touch."
    )
