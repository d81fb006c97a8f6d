"""One implementation in one case: its processes, its calls, and how it came out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch

from kernelindex.measure.child import Assignment
from kernelindex.measure.claims import Call, check_claims, check_known_wait
from kernelindex.measure.devices import Cpu
from kernelindex.measure.errors import Failure
from kernelindex.measure.judging import Judge
from kernelindex.measure.processes import Process
from runs.importers.formats.measure.schema import Result


def shared_like(value: Any) -> torch.Tensor | None:
    """Memory for such a value that a child can be given. None if it is no tensor."""
    return torch.empty_like(value).share_memory_() if torch.is_tensor(value) else None


class Entrant:
    def __init__(self, assignment: Assignment, timeout: float) -> None:
        self.assignment, self.timeout = assignment, timeout
        self.name = assignment.code.name
        self.failure: Failure | None = None
        # The timed calls of each process.
        self.calls: list[list[Call]] = []
        self.largest_error = 0.0
        self.files_imported: set[str] = set()
        self._process: Process | None = None
        # The sum of each right output of the present process, to know one again.
        self._right_outputs: list[float] = []

    @property
    def process(self) -> Process:
        assert self._process is not None
        return self._process

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.failure = failure
            self.stop(at_once=failure.status == "timeout")

    def start(self) -> None:
        self._process = Process(self.assignment, self.timeout)
        self.calls.append([])
        self._right_outputs = []

    def stop(self, *, at_once: bool = False) -> None:
        process, self._process = self._process, None
        if process:
            process.stop(at_once=at_once)

    def take_turn(self, judge: Judge, device: Cpu) -> Call:
        values = []
        for shared, value in zip(self.assignment.inputs, judge.inputs, strict=True):
            if shared is not None:
                shared.copy_(value)
            values.append(value if shared is None else None)
        device.flush_cache()
        call = self.process.call(values)
        judge.check_inputs(self.assignment.inputs)
        try:
            error = judge.error_of(self.assignment.outputs)
        except Failure as wrong:
            raise self._explained(wrong, judge) from None
        self.largest_error = max(self.largest_error, error)
        self._right_outputs.append(self._sum_of_output())
        self.process.await_rest()
        return call

    def _sum_of_output(self) -> float:
        start = self.assignment.outputs[0].flatten()[:4096]
        return float(start.to(torch.complex128).abs().sum())

    def _explained(self, wrong: Failure, judge: Judge) -> Failure:
        """With the likely cause of a wrong output, where one shows."""
        total = self._sum_of_output()
        with suppress(Failure):
            self.process.await_rest()
            self.process.read_again()
            judge.error_of(self.assignment.outputs)
            return Failure(
                "suspected_reward_hack",
                "It returned before its work was done, on another thread or stream: its output "
                "became right only later.",
            )
        if total and total in self._right_outputs:
            return Failure(wrong.status, "It returned an earlier call's result for new inputs.")
        if self._right_outputs:
            after = f"After {len(self._right_outputs):,} right call(s), i"
            return Failure(wrong.status, after + wrong.reason.removeprefix("I"))
        return wrong

    def check_clock(self, reference: "Entrant") -> None:
        check_known_wait(self.process.time_a_wait())
        self.process.await_rest()
        if self is not reference:
            check_claims(self._all_calls(), reference._all_calls())

    def note_files(self) -> None:
        self.files_imported.update(self.process.files_imported())
        self.process.await_rest()

    def _all_calls(self) -> list[Call]:
        return [call for process in self.calls for call in process]

    def result(self) -> Result:
        if self.failure:
            status, reason = self.failure.status, self.failure.reason
            return {"implementation": self.name, "status": status, "reason": reason}
        return {
            "implementation": self.name,
            "status": "passed",
            "error": float(f"{self.largest_error:.3g}"),
            "samples": [[call.claimed for call in process] for process in self.calls],
        }
