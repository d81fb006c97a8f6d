"""How a group's best value changed over time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from runs.policy.noise import too_close
from runs.policy.ranking import Contender


def lead_changes(contenders: Sequence[Contender], lower_is_better: bool) -> list[Contender]:
    """Each run that was the best when it was observed, oldest first."""
    sign = 1 if lower_is_better else -1
    leaders: list[Contender] = []
    for run in sorted(
        contenders, key=lambda run: (run.observed, sign * run.value, run.implementation, run.id)
    ):
        if not leaders or sign * run.value < sign * leaders[-1].value:
            leaders.append(run)
    return leaders


def records(leaders: Sequence[Contender], band: float) -> Iterator[tuple[Contender, Contender]]:
    """Each of the successive leaders that deserves announcing, with the run that it displaced."""
    for previous, run in pairwise(leaders):
        if run.implementation != previous.implementation and not too_close(run, previous, band):
            yield run, previous
