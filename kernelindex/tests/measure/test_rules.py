"""What needs no PyTorch: the verdict, the clocks' rules, and reading code and options."""

import json
from pathlib import Path

import pytest

from kernelindex.client import measuring as client
from kernelindex.measure.built_in import BUILT_IN
from kernelindex.measure.claims import Call, check_claims
from kernelindex.measure.code import Code, read_candidate
from kernelindex.measure.errors import Failure
from kernelindex.measure.outcomes import outcomes_of
from kernelindex.measure.problems import read_problem
from runs.manifests.problems import InvalidInput
from runs.policy.measuring import speedup_of, time_of
from runs.tests.measurements import GPU, KERNEL, measurement


def processes(*levels):
    return [[level] * 3 for level in levels]


@pytest.mark.parametrize(
    ("levels", "verdict"),
    [
        ([1250] * 9, "slower"),
        ([800] * 9, "faster"),
        ([985] * 9, "too_close"),
        # One odd process at either end decides nothing.
        ([3070, 900, *[1250] * 7], "slower"),
        ([900, 900, *[1250] * 7], "too_close"),
        ([900, *[1250] * 4], "too_close"),
    ],
)
def test_the_verdict_goes_by_processes(levels, verdict):
    reference = processes(*[1000] * len(levels))
    assert speedup_of(processes(*levels), reference).verdict == verdict


def test_drift_cancels_out_of_the_speedup_but_not_the_time():
    reference = processes(100, 200, 300, 400, 500)
    samples = processes(50, 100, 150, 200, 250)
    assert speedup_of(samples, reference) == (2, 2, 2)
    assert (time_of(samples).value, time_of(samples).low, time_of(samples).high) == (150, 50, 250)


def call(claimed=1000, unexplained=200, reading=300, idle_work=50):
    """In microseconds."""
    observed = claimed + unexplained + reading
    return Call(*(each * 1000 for each in (claimed, reading, idle_work, observed)))


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([call(100, unexplained=1100)] * 20, "shows 900.0 µs more"),
        # Honest in almost half of its calls, which would not move the median.
        ([call(100, unexplained=1100)] * 11 + [call()] * 9, "a clock outside"),
        ([call(100, idle_work=1000)] * 20, "thread working"),
        ([call(100, reading=50_000)] * 20, "reading its output"),
    ],
)
def test_hidden_time_is_caught(calls, words):
    with pytest.raises(Failure, match=words):
        check_claims(calls, [call()] * 20)


def test_a_busy_machine_or_a_long_kernel_is_not_accused():
    for calls in ([call(unexplained=9000)] * 15 + [call()] * 5, [call(10**6, 2000)] * 20):
        assert check_claims(calls, [call()] * 20) is None


def test_the_share_of_the_limit_is_the_indexs():
    [case] = outcomes_of(measurement(50_000, device=GPU, axes={"rows": 8192}))
    assert case.floor.bytes == 2 * 8192 * 4096 * 4
    assert case.results[1].share == pytest.approx(case.floor.bytes / case.floor.bandwidth / 50_000)
    [on_a_cpu] = outcomes_of(measurement())
    assert on_a_cpu.results[1].share is None


@pytest.mark.parametrize(
    ("lines", "given", "license"),
    [
        (["MIT"], "Apache-2.0", "MIT"),
        ([""], "Apache-2.0", "Apache-2.0"),
        (["MIT", ""], "", ""),
        (["MIT", ""], "ISC", "(ISC) AND (MIT)"),
    ],
)
def test_each_file_needs_a_licence(lines, given, license):
    texts = [f"# SPDX-License-Identifier: {line}\n" if line else "" for line in lines]
    code = Code("k", {f"{n}.py": text for n, text in enumerate(texts)}, "0.py")
    assert code.license_or(given) == license


def test_a_kernel_saved_on_windows_is_the_same_code():
    Path("k.py").write_bytes(b"\xef\xbb\xbf" + KERNEL.replace("\n", "\r\n").encode())
    assert read_candidate("k.py", prefers_model=False).text == KERNEL
    Path("k.py").write_text(KERNEL, "utf-16")
    with pytest.raises(InvalidInput, match="save it as UTF-8"):
        read_candidate("k.py", prefers_model=False)


@pytest.mark.parametrize("path", ["../main.py", "/tmp/main.py", "a/../../main.py", "C:main.py"])
def test_a_solution_cannot_write_outside_its_folder(write, path):
    sources = [{"path": path, "content": KERNEL}]
    write("s.json", {"name": "s", "spec": {"entry_point": f"{path}::run"}, "sources": sources})
    with pytest.raises(InvalidInput, match="must be a path inside the solution"):
        read_candidate("s.json", prefers_model=False)


def test_a_mistaken_problem_gets_a_hint(write):
    with pytest.raises(InvalidInput, match="Did you mean rmsnorm"):
        read_problem("rms_norm", on_cpu=True)
    with pytest.raises(InvalidInput, match="The problem comes first"):
        read_problem(write("kernel.py", KERNEL), on_cpu=True)


def test_without_pytorch_it_lists_and_says_what_to_do(command, monkeypatch):
    monkeypatch.setattr(client, "find_spec", lambda name: None)
    listed = command("measure", "--list").out
    assert all(f"{name}: " in listed for name in BUILT_IN)
    assert "run(logits[rows, vocab], target[rows] int64) -> loss[rows] float32" in listed
    done = command("measure", "rmsnorm", "--json")
    assert (done.status, "Measuring needs PyTorch" in json.loads(done.out)["error"]) == (2, True)
