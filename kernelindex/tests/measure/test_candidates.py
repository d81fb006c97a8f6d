"""Each way to hand in a kernel, and each way for one to fail. Real processes run them."""

import json
import os
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from kernelindex.tests.processes import MANAGE, environment, wait_for
from runs.tests.measurements import KERNEL, REFERENCE

pytestmark = pytest.mark.torch


def solution(name, text, **spec):
    return {
        "name": name,
        "spec": {"languages": ["pytorch"], "entry_point": "main.py::run", **spec},
        "sources": [{"path": "main.py", "content": text}],
    }


def test_every_misreporting_kernel_is_caught_and_no_honest_one(command):
    done = command("measure", "--self-test", "--json")
    trials = json.loads(done.out)["trials"]
    assert [trial for trial in trials if not trial["right"]] == []
    assert done.status == 0
    told = {trial["kernel"]: trial["outcome"] for trial in trials}
    for kernel, words in {
        "Remembers a result by address": "an earlier call's result",
        "Works only for the first calls": "After 4 right call(s)",
        "Leaves out one row": "wrong in 1 of 256 rows",
        "Computes in a narrower type": "narrower type",
        "Overwrites its input": "overwrote its input x",
        "Returns a subclass that computes when it is read": "tensor subclass",
        "Computes in a hook, when its output is read": "ran untimed",
        "Leaves a thread working, to slow the reference": "left a thread working",
        "Slows the harness's own clock": "tampers with the clock",
        "Slows that clock only for its own calls": "a clock outside its process",
    }.items():
        assert words in told[kernel]


def test_the_self_test_fails_where_a_kernel_gets_through(command, monkeypatch, few_rounds):
    from kernelindex.measure import judging, self_test

    monkeypatch.setattr(self_test, "_MISREPORTING", {"in_place": self_test.Ending.FAILED})
    monkeypatch.setattr(self_test, "_HONEST", ())
    monkeypatch.setattr(judging.Judge, "check_inputs", lambda self, inputs: None)
    done = command("measure", "--self-test")
    assert (done.status, "NOT OK, it must fail." in done.out) == (1, True)


def test_each_form_of_candidate(measure, problem, write):
    to_destination = "def run(x, y):\n    y.copy_(x.softmax(-1))\n"
    done = measure(
        problem(),
        write("plain.py", KERNEL + "print('not part of the JSON')"),
        write("two.py", KERNEL.replace("run", "fast")) + ":fast",
        write("other/plain.py", "class ModelNew:\n    __call__ = lambda self, x: x.softmax(-1)"),
        write("reference.py", "def run(x):\n    return {'y': x.softmax(-1)}"),
        write("a.json", solution("passes", to_destination)),
        write("b.json", solution("returns", KERNEL, destination_passing_style=False)),
    )
    assert (done.status, done.reasons) == (0, {})
    assert list(done.results) == [
        *("reference", "plain", "two:fast", "plain (2)", "reference (2)", "passes", "returns")
    ]
    reference, plain = done.results["reference"], done.results["plain"]
    assert (reference["speedup"], reference["verdict"]) == (1.0, None)
    assert plain["verdict"] in ("faster", "slower", "too_close")
    assert plain["interval"][0] <= plain["nanoseconds"] <= plain["interval"][1]


def test_each_fault_fails_its_candidate_alone(measure, problem, write, tmp_path):
    faults = {
        "syntax": ("def run(x) x", "SyntaxError"),
        "nameless": ("def kernel(x): pass", "nameless.py defines no run"),
        "raises": ("def run(x):\n    return 1 / 0", "at raises.py:2 with ZeroDivisionError"),
        "exits": ("import sys\ndef run(x): sys.exit(0)", "ended its process"),
        "crashes": ("import os\ndef run(x): os.abort()", "crashed"),
        "shape": ("def run(x): return x.softmax(-1)[1:]", "[7, 4096], where"),
        "dtype": (
            "def run(x): return x.softmax(-1).double()",
            "fp64, where the reference's is fp32",
        ),
        "nothing": ("def run(x): pass", "returned 0 output(s)"),
        "text": ("def run(x): return 'y'", "a str, not a tensor"),
        "nan": ("def run(x): return x.softmax(-1) / 0 * 0", "NaN or infinity"),
    }
    files = [write(f"{name}.py", text) for name, (text, _) in faults.items()]
    done = measure(problem(), *files, write("good.py", KERNEL), "--output", "out.json")
    assert (done.status, list(done.reasons)) == (1, list(faults))
    for name, (_, words) in faults.items():
        assert words in done.reasons[name]
        assert done.results[name]["nanoseconds"] is None
    assert str(tmp_path) not in (tmp_path / "out.json").read_text()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


HANGS = """
    import os, subprocess, time
    def run(x):
        started = subprocess.Popen(["sleep", "600"])
        with open("draft", "w") as file:
            file.write(f"{os.getpid()} {started.pid}")
        os.rename("draft", "pids")
        time.sleep(600)
"""


def test_a_hang_ends_with_all_that_it_started(measure, problem, write):
    done = measure(problem(), write("hangs.py", HANGS), write("good.py", KERNEL), "--timeout", "8")
    assert done.reasons == {"hangs": "It gave no answer in 8 s; --timeout allows more."}
    wait_for(lambda: not any(map(is_running, Path("pids").read_text().split())), seconds=20)


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_nothing_outlives_a_command_that_is_stopped(problem, write, ending, status):
    arguments = [*MANAGE, "measure", problem(), write("hangs.py", HANGS)]
    # A test run in the background would pass on that it ignores Ctrl-C.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(arguments, env=environment(), preexec_fn=heeding) as process:
        wait_for(Path("pids").exists)
        process.send_signal(ending)
    assert process.returncode == status
    wait_for(lambda: not any(map(is_running, Path("pids").read_text().split())), seconds=20)


def test_a_kernel_sees_no_token_and_the_command_leaves_no_data(problem, write, tmp_path):
    peeks = "import os, sys\nassert 'secret' not in f'{os.environ}{sys.argv}'\nprint('noise')\n"
    arguments = ["measure", problem(), "--token", "secret", write("k.py", peeks + KERNEL), "--json"]
    variables = environment(KERNELINDEX_TOKEN="secret", KERNELINDEX_DATA_DIR=tmp_path / "data")
    done = subprocess.run([*MANAGE, *arguments], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["cases"][0]["axes"] == {"rows": 8}
    assert "Case 1 of 1" in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["k.py", "problem"]


def test_the_files_that_a_kernel_imports_are_its_source(measure, problem, write):
    write("mine/steps.py", KERNEL)
    write("mine/unused.py", "PRIVATE = 1")
    entry = write("mine/entry.py", "# SPDX-License-Identifier: MIT\nfrom steps import run\n")
    done = measure(problem(), entry, "--output", "out.json")
    code = json.loads(Path("out.json").read_text())["implementations"][1]
    assert KERNEL in code["source"]["text"]
    assert "PRIVATE" not in code["source"]["text"]
    # The line of one file does not license the other.
    assert "license" not in code
    assert "nobody will be able to reproduce" in done.err


def test_a_file_that_changes_meanwhile_is_not_recorded(measure, problem, write):
    edits_itself = KERNEL + "open(__file__, 'a').write('# more\\n')\n"
    done = measure(problem(), write("k.py", edits_itself), "--output", "out.json")
    assert (done.status, "changed while it was measured" in done.err) == (2, True)
    assert not Path("out.json").exists()


def test_a_cpp_solution_names_its_own_harness(measure, problem, write):
    cuda = solution("cuda", "", entry_point="main.cpp::run")
    cuda["sources"][0]["path"] = "main.cpp"
    done = measure(problem(), write("solution.json", cuda))
    assert (done.status, "`sol-execbench PROBLEM" in done.answer["error"]) == (2, True)


def test_torch_compile_is_a_rival(measure, problem):
    done = measure(problem(reference=REFERENCE), "--compile")
    assert (done.status, list(done.results)) == (0, ["reference", "torch.compile"])
