"""How a group's best value changed over time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from runs.policy.noise import too_close
from runs.policy.ranking import Contender

# How many of its leaders a group keeps for its chart.
HISTORY_POINTS = 100


def lead_changes(contenders: Sequence[Contender], lower_is_better: bool) -> list[Contender]:
    """Each run that was the best when it was observed, oldest first."""
    leaders: list[Contender] = []
    # From the best down, a run led if it came before every better one.
    for run in sorted(contenders, key=attrgetter("value"), reverse=not lower_is_better):
        if not leaders or run.observed < leaders[-1].observed:
            # Of runs with one value, only the first ever led.
            if leaders and leaders[-1].value == run.value:
                leaders.pop()
            leaders.append(run)
        elif run.observed == leaders[-1].observed and run.value == leaders[-1].value:
            leaders[-1] = min(leaders[-1], run, key=attrgetter("implementation", "id"))
    return leaders[::-1]


def records(leaders: Sequence[Contender], band: float) -> Iterator[tuple[Contender, Contender]]:
    """Each of the successive leaders that deserves announcing, with the run that it displaced."""
    for previous, run in pairwise(leaders):
        if run.implementation != previous.implementation and not too_close(run, previous, band):
            yield run, previous
