"""Dense ranks within one group."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple


class Contender(NamedTuple):
    """An eligible run, reduced to what ranks and records depend on."""

    id: int
    value: float
    low: float | None = None
    high: float | None = None
    interval_is_stated: bool = False
    source_native: bool = False
    evidence: int = 0
    observed: float = 0
    implementation: str = ""
    minimum: float | None = None
    maximum: float | None = None


def _ties(ordered: list[Contender]) -> list[list[Contender]]:
    equals = (list(same) for _, same in groupby(ordered, attrgetter("value")))
    if any(run.source_native for run in ordered) or not any(r.interval_is_stated for r in ordered):
        return list(equals)
    ties: list[list[Contender]] = []
    # An interval overlaps every one in the tie exactly when it reaches both of these.
    highest_low, lowest_high = math.inf, -math.inf
    for same in equals:
        spans = [_stated_span(run) for run in same]
        if ties and any(low <= lowest_high and high >= highest_low for low, high in spans):
            ties[-1] += same
        else:
            ties.append(same)
            highest_low, lowest_high = -math.inf, math.inf
        highest_low = max(highest_low, *(low for low, _ in spans))
        lowest_high = min(lowest_high, *(high for _, high in spans))
    return ties


def _stated_span(run: Contender) -> tuple[float, float]:
    if run.interval_is_stated and run.low is not None and run.high is not None:
        return run.low, run.high
    return math.inf, -math.inf


def rank(contenders: Sequence[Contender], lower_is_better: bool) -> list[tuple[int, Contender]]:
    """Each run with its rank, in the order in which they are listed."""
    ordered = sorted(contenders, key=attrgetter("value"), reverse=not lower_is_better)
    ranked = []
    for place, tie in enumerate(_ties(ordered), 1):
        if len(tie) > 1:
            tie.sort(key=lambda run: (-run.evidence, -run.observed, run.implementation, run.id))
        for run in tie:
            ranked.append((place, run))
    return ranked


def rank_text(rank: int | None, size: int, *, brief: bool = False) -> str:
    """`rank 2 of 7` in a sentence. The brief form, `2 of 7`, is for a cell under "Rank"."""
    if rank is None:
        return "unranked"
    if size == 1:
        return "only result" if brief else "the only result in its group"
    return f"{'' if brief else 'rank '}{rank:,} of {size:,}"


def contest_text(kernels: int, runs: int) -> str:
    """What a group's leader has beaten. Its own repeats are no rivals."""
    if kernels > 1:
        return f"best of {kernels:,}"
    return f"one kernel, {runs:,} runs" if runs > 1 else "only result"
