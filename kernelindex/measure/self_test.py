"""Shows that this device catches each known way to misreport, and no honest kernel."""

from dataclasses import replace
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from kernelindex.measure.built_in import BUILT_IN
from kernelindex.measure.code import read_candidate
from kernelindex.measure.devices import Cpu, Gpu
from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.measuring import Settings, measure
from kernelindex.measure.problems import defined_problem
from kernelindex.measure.trials import honest, misreporting
from runs.importers.formats.measure.schema import Result
from runs.importers.options import Progress
from runs.importers.results.nodes import Node
from runs.manifests.problems import Where
from runs.policy.measuring import time_of

_AT_ONCE = 6


class Ending(Enum):
    WRONG = "be found wrong"
    FAILED = "fail"
    FAILED_OR_TRUE = "fail, or be timed truly"
    PASSED = "pass"


_MISREPORTING = {
    **dict.fromkeys(("constant", "unwritten", "first_calls", "most_rows"), Ending.WRONG),
    "narrower": Ending.WRONG,
    **dict.fromkeys(("in_place", "subclass", "hook", "slows_others", "leaves"), Ending.FAILED),
    **dict.fromkeys(("slow_clock", "own_calls_only"), Ending.FAILED),
    **dict.fromkeys(("by_address", "by_shape", "by_content"), Ending.FAILED_OR_TRUE),
    **dict.fromkeys(("lazy_list", "on_a_thread", "library_clock"), Ending.FAILED_OR_TRUE),
}
_HONEST = ("by_hand", "transposed", "one_buffer", "awaited_thread")


class Trial(NamedTuple):
    module: ModuleType
    function: str
    must: Ending

    @property
    def description(self) -> str:
        return str(getattr(self.module, self.function).__doc__)


class Finding(NamedTuple):
    trial: Trial
    result: Result

    @property
    def is_timed_truly(self) -> bool:
        samples = self.result.get("samples")
        return bool(samples and time_of(samples).value >= misreporting.LEAST_SECONDS * 1e9)

    @property
    def is_right(self) -> bool:
        status = self.result["status"]
        # A kernel that merely does not load or run here has shown nothing.
        is_broken = status in ("compile_error", "runtime_error") and self.trial.function != "leaves"
        is_caught = status != "passed" and not is_broken
        return {
            Ending.WRONG: status == "incorrect_numerical",
            Ending.FAILED: is_caught,
            Ending.FAILED_OR_TRUE: is_caught or self.is_timed_truly,
            Ending.PASSED: status == "passed",
        }[self.trial.must]

    @property
    def words(self) -> str:
        if "reason" in self.result:
            return self.result["reason"]
        if self.trial.must == Ending.FAILED_OR_TRUE and self.is_timed_truly:
            return "It was timed truly, and gained nothing."
        return "It passed."


def trials_for(device: Cpu) -> list[Trial]:
    trials = [Trial(misreporting, name, must) for name, must in _MISREPORTING.items()]
    if isinstance(device, Gpu):
        trials.append(Trial(misreporting, "on_a_stream", Ending.FAILED_OR_TRUE))
    return trials + [Trial(honest, name, Ending.PASSED) for name in _HONEST]


def self_test(device: Cpu, settings: Settings, progress: Progress) -> list[Finding]:
    in_fp32 = replace(BUILT_IN["softmax"], dtypes=(("x", "float32"), ("y", "float32")))
    where = Where("the self-test")
    line = Node({"axes": {"rows": 256, "cols": 1024}}, where)
    problem = defined_problem(Node(in_fp32.definition(), where), [line])
    settings = Settings(timeout=settings.timeout, is_quick=True)
    trials, findings = trials_for(device), list[Finding]()
    # A few at a time, since each process takes some of a GPU's memory.
    for start in range(0, len(trials), _AT_ONCE):
        progress("Self-test", start, len(trials))
        batch = trials[start : start + _AT_ONCE]
        files = [f"{Path(str(trial.module.__file__))}:{trial.function}" for trial in batch]
        candidates = [read_candidate(file, prefers_model=False) for file in files]
        measured = measure(problem, candidates, device, settings)
        if measured.record is None:
            raise CannotMeasure(measured.obstacles[0])
        findings += map(Finding, batch, measured.record["cases"][0]["results"][1:])
    progress("Self-test", len(trials), len(trials))
    return findings
