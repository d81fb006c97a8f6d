"""Times one case: all implementations in turn, in several sets of fresh processes."""

import random
from collections.abc import Callable
from time import monotonic

from kernelindex.measure.devices import Cpu
from kernelindex.measure.entrants import Entrant
from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.judging import Judge
from runs.policy.measuring import FEWEST_PROCESSES

# With nine, the interval leaves out the slowest process and the fastest.
MOST_PROCESSES = 9
_WARM_UP_ROUNDS, _FEWEST_ROUNDS = 2, 3
# The most rounds in a process, and its seconds for each implementation. The first goes on
# longer, to meet a kernel that stops working after a while.
_FIRST_PROCESS, _LATER_PROCESS = (50, 1.5), (12, 0.4)
# For each implementation. Past this, slow work gets only the fewest processes.
_CASE_SECONDS = 12


class Contest:
    """The first entrant is the reference."""

    def __init__(
        self, entrants: list[Entrant], judge: Judge, device: Cpu, *, is_quick: bool = False
    ) -> None:
        self.most_processes = FEWEST_PROCESSES if is_quick else MOST_PROCESSES
        self.entrants, self.judge, self.device = entrants, judge, device
        self.reference = entrants[0]

    def standing(self) -> list[Entrant]:
        failure = self.reference.failure
        if failure:
            raise CannotMeasure(
                f"The reference does not pass as its own candidate. {failure.reason}"
            )
        return [entrant for entrant in self.entrants if not entrant.failure]

    def run(self, on_process: Callable[[int], None]) -> None:
        enough_at = monotonic() + _CASE_SECONDS * len(self.entrants)
        try:
            for number in range(self.most_processes):
                if number >= FEWEST_PROCESSES and self._has_enough(enough_at):
                    break
                on_process(number)
                self._run_processes(*(_LATER_PROCESS if number else _FIRST_PROCESS))
            self.standing()
        finally:
            for entrant in self.entrants:
                entrant.stop(at_once=True)

    def _run_processes(self, most_rounds: int, seconds_each: float) -> None:
        self.judge.task.start_afresh()
        for entrant in self._in_any_order():
            entrant.start()
        for entrant in self.standing():
            with entrant.failing_alone():
                entrant.process.await_rest()
        for _ in range(_WARM_UP_ROUNDS):
            self._round(is_timed=False)
        enough_at = monotonic() + seconds_each * len(self.standing())
        for number in range(most_rounds):
            if number >= _FEWEST_ROUNDS and self._has_enough(enough_at):
                break
            self._round(is_timed=True)
        for entrant in self.standing():
            with entrant.failing_alone():
                entrant.check_clock(self.reference)
                entrant.note_files()
            entrant.stop()

    def _has_enough(self, enough_at: float) -> bool:
        all_rivals_failed = len(self.entrants) > 1 and self.standing() == [self.reference]
        return all_rivals_failed or monotonic() > enough_at

    def _in_any_order(self) -> list[Entrant]:
        standing = self.standing()
        # Not by the module's own generator, which a problem's code may have seeded.
        return random.SystemRandom().sample(standing, len(standing))

    def _round(self, *, is_timed: bool) -> None:
        """All get the same new inputs, so that their times can be paired."""
        self.judge.next_round()
        for entrant in self._in_any_order():
            with entrant.failing_alone():
                call = entrant.take_turn(self.judge, self.device)
                if is_timed:
                    entrant.calls[-1].append(call)
