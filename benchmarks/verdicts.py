"""How often `measure` gives the right verdict, and how long it takes. It needs PyTorch."""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.figures import row
from kernelindex.measure.built_in import BUILT_IN

TRIALS = 20
_MANAGE = Path(__file__).parents[1] / "manage.py"
_PROBLEM, _AXES = "rmsnorm", "rows=256 hidden=4096"
_MORE_WORK = """

once = run


def run(x, weight):
    once(x[: len(x) // 4], weight)
    return once(x, weight)
"""


def _measure(*arguments: str | Path) -> tuple[Any, float]:
    """The whole command, in a new process, as people run it."""
    command = [sys.executable, _MANAGE, "measure", *arguments, "--json", "--server", ""]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout), time.monotonic() - start


def _spread(results: list[Any]) -> str:
    speedups = [result["speedup"] for result in results if result["speedup"]]
    return f"speedups from {min(speedups):.3f} to {max(speedups):.3f}"


def _verdicts(folder: Path) -> None:
    reference = BUILT_IN[_PROBLEM].definition()["reference"]
    (folder / "equal.py").write_text(reference)
    (folder / "more.py").write_text(reference + _MORE_WORK)
    equal, more = [], []
    for _ in range(TRIALS):
        answer, _ = _measure(_PROBLEM, folder / "equal.py", folder / "more.py", "--axes", _AXES)
        results = answer["cases"][0]["results"]
        equal.append(results[1])
        more.append(results[2])
    different = sum(result["verdict"] != "too_close" for result in equal)
    figure = f"{different} of {TRIALS}; {_spread(equal)}"
    row("Equal code is called different", figure, "At most 1", different <= 1)
    slower = Counter(result["verdict"] for result in more)["slower"]
    figure = f"{slower} of {TRIALS}; {_spread(more)}"
    row("A quarter more work is called slower", figure, "At least 19", slower >= TRIALS - 1)


def _built_in_problems(folder: Path) -> None:
    seconds = {}
    for name, problem in BUILT_IN.items():
        (folder / "copy.py").write_text(problem.definition()["reference"])
        answer, seconds[name] = _measure(name, folder / "copy.py")
        statuses = {result["status"] for case in answer["cases"] for result in case["results"]}
        if statuses != {"passed"} or answer["notMeasured"]:
            raise SystemExit(f"A copy of the reference of {name} did not pass: {answer}")
    longest = max(seconds.values())
    figure = f"{min(seconds.values()):.0f} to {longest:.0f} s"
    row("Each built-in problem, with one kernel", figure, "60 s", longest < 60)


def _self_test() -> None:
    answer, seconds = _measure("--self-test")
    right, total = sum(trial["right"] for trial in answer["trials"]), len(answer["trials"])
    figure = f"{right} of {total}, in {seconds:.0f} s"
    row("Kernels of the self-test that end as they must", figure, "All", right == total)


def measure() -> None:
    if not find_spec("torch"):
        print("\nMeasuring is left out, since PyTorch is not installed: see `make setup-measure`.")
        return
    print("\nMeasuring\n\n| | Measured | Target | Met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="kernelindex-") as scratch:
        _verdicts(Path(scratch))
        _built_in_problems(Path(scratch))
    _self_test()
