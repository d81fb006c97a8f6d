"""A system's scores on a suite."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from statistics import geometric_mean
from typing import NamedTuple

from runs.policy.noise import Measured, too_close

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


def no_baseline() -> Speedups:
    return Speedups(0, None, [], 0, 0)


def speedup(value: float, baseline: float, lower_is_better: bool) -> float:
    quotient = baseline / value if lower_is_better else value / baseline
    return min(max(quotient, 1e-300), 1e300)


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
    # Rounded, so that two machines' logarithms give the same stored figure.
    mean = float(f"{geometric_mean(found):.13g}") if found else None
    close_wins = sum(each > 1 for each in close)
    return Speedups(len(found), mean, above, close_wins, len(close) - close_wins)


def wins_among(above: list[int]) -> int:
    return above[THRESHOLDS.index(1)] if above else 0


def conditions_agree(a: Mapping[str, str], b: Mapping[str, str]) -> bool:
    """What only one side states is no disagreement."""
    return all(a[name] == b[name] for name in a.keys() & b.keys())


def is_usual_baseline(name: str) -> bool:
    return bool(_USUAL_BASELINE.search(name))


# As a board and its snapshots state them, by the board's kind.
RULES = {
    "kernelbench": (
        "Sample 0 of each problem counts. A speedup is the baseline’s mean time over the run’s.",
        "fast_p is the share of all of the level’s problems that are correct with a speedup "
        "strictly above p. Systems are ordered by fast_1.",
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
