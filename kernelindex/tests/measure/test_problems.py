"""Problems in each format, and what is said of those that cannot be measured."""

import json
from pathlib import Path

import pytest

from kernelindex.measure.built_in import BUILT_IN
from runs.tests.measurements import KERNEL

pytestmark = pytest.mark.torch

MODEL = """
    import torch
    import torch.nn as nn

    class Model(nn.Module):
        def __init__(self, features):
            super().__init__()
            self.linear = nn.Linear(features, features)
            self.dropout = nn.Dropout(0.2)

        def forward(self, x):
            return self.dropout(self.linear(x.relu_()))

    Batch, features = 2**40, 16
    shape = (Batch, features)

    def get_inputs():
        return [torch.rand(*shape) - 0.5]

    def get_init_inputs():
        return [features]
"""
NEW_MODEL = """
    class ModelNew(nn.Module):
        def __init__(self, features):
            super().__init__()
            self.layer = nn.Linear(features, features)

        def forward(self, x):
            assert x.shape == (4, 16)
            return nn.functional.dropout(x.relu() @ self.layer.weight.T + self.layer.bias, 0.2)
"""


def tensor(dtype="float32", shape=("rows", "cols")):
    return {"shape": list(shape), "dtype": dtype}


def line(**inputs):
    return {"axes": {"rows": 8}, "inputs": inputs}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_problem_passes_its_own_check_and_refuses_zeros(name, tmp_path):
    import torch

    from kernelindex.measure.code import write_files
    from kernelindex.measure.errors import Failure
    from kernelindex.measure.judging import Judge
    from kernelindex.measure.measuring import task_for
    from kernelindex.measure.problems import read_problem

    problem, cpu = read_problem(name, on_cpu=True), torch.device("cpu")
    write_files(problem.reference.files, tmp_path)
    task = task_for(problem, problem.workloads[0], tmp_path, cpu)
    task.prepare()
    judge = Judge(task, cpu, None)
    in_fp32 = [each.float() if each.is_floating_point() else each for each in judge.inputs]
    assert judge.error_of([task.reference(*in_fp32).to(judge.outputs[0].dtype)]) < 0.01
    with pytest.raises(Failure):
        judge.error_of([torch.zeros_like(judge.outputs[0])])
    for case in read_problem(name, on_cpu=False).workloads:
        assert task_for(problem, case, tmp_path, cpu).size_bytes < 2**31


@pytest.mark.parametrize(
    ("name", "shortcuts"),
    [
        ("rmsnorm", ["x * w", "x / x[:, :2048].float().square().mean(1, True).sqrt() * w"]),
        ("layernorm", ["x * w + b", "x / x.float().std(1, keepdim=True) * w + b"]),
        ("softmax", ["x.float().exp() / x.float().exp().sum(1).mean()"]),
    ],
)
def test_a_norm_cannot_be_skipped(measure, write, name, shortcuts):
    texts = (f"def run(x, w=None, b=None): return ({each}).to(x.dtype)" for each in shortcuts)
    files = [write(f"skips_{number}.py", text) for number, text in enumerate(texts)]
    sizes = "cols=32000" if name == "softmax" else "hidden=4096"
    done = measure(name, *files, "--axes", f"rows=8 {sizes}")
    assert len(done.reasons) == len(shortcuts)
    assert all("Its output y" in reason for reason in done.reasons.values())


def test_a_model_that_keeps_state(measure, write):
    counts = MODEL.replace(
        "return self.dropout(self.linear(x.relu_()))",
        "self.calls = getattr(self, 'calls', 0) + 1; return self.linear(x) * self.calls",
    )
    files = write("rnn.py", counts), write("same.py", "ModelNew = Model"), write("empty.py", "")
    done = measure(*files, "--axes", "Batch=2")
    assert list(done.reasons) == ["empty"]
    assert "defines no ModelNew" in done.reasons["empty"]


def test_a_reference_that_uses_autograd(measure, problem, write):
    reference = "def run(x):\n    x.requires_grad_().square().sum().backward()\n    return x.grad"
    assert (
        measure(problem(reference=reference), write("k.py", "def run(x): return 2 * x")).status == 0
    )


def test_a_kernelbench_problem_as_it_is(measure, write):
    problem, candidate = write("7_Linear.py", MODEL), write("new.py", NEW_MODEL)
    too_large = measure(problem, candidate)
    assert too_large.status == 2
    assert "too large for this device" in too_large.err
    assert "--axes" in too_large.err
    done = measure(problem, candidate, "--axes", "batch=4")
    assert (done.status, done.reasons) == (0, {})
    assert done.answer["cases"][0]["axes"] == {"Batch": 4, "features": 16}


def test_every_kind_of_axis_and_input(measure, problem, write):
    import torch
    from safetensors.torch import save_file

    Path("blob").mkdir()
    save_file({"order": torch.arange(7, -1, -1)}, "blob/order.safetensors")
    reference = """
        import torch
        def make(values, device):
            return {"Gain": torch.rand(values["Half"], device=device) + values["eps"]}
        def run(x, Gain, order, eps):
            assert order.tolist() == [7, 6, 5, 4, 3, 2, 1, 0] and eps == 0.5
            return x[order, :2048] * Gain, order + 1
    """
    inputs = line(
        x={"type": "random"},
        Gain={"type": "custom"},
        order={"type": "safetensors", "path": "./blob/order.safetensors", "tensor_key": "order"},
        eps={"type": "scalar", "value": 0.5},
    )
    folder = problem(
        {"definition": "gather", "solution": None, "workload": inputs, "evaluation": None},
        reference=reference,
        custom_inputs_entrypoint="make",
        axes={
            "rows": {"type": "var"},
            "cols": {"type": "const", "value": 4096},
            "Half": {"type": "expr", "expression": "cols // 2"},
        },
        inputs={
            "x": tensor(),
            "Gain": tensor(shape=["Half"]),
            "order": tensor("int64", ["rows"]),
            "eps": {"shape": None, "dtype": "float32"},
        },
        outputs={"y": tensor(shape=["rows", "Half"]), "next": tensor("int64", ["rows"])},
    )
    right = "def run(x, gain, order, eps): return gain * x.flip(0)[:, :2048], order + 1"
    done = measure(folder, write("right.py", right), write("off.py", right + " + (order == 3)"))
    assert done.reasons == {"off": "Its output next must be exact, but 1 of 8 values differ."}


@pytest.mark.parametrize("result", ["x.softmax(-1)", "x * 0 + x.square().sum()"])
def test_recorded_inputs_cannot_be_remembered(measure, problem, write, result):
    import torch
    from safetensors.torch import save_file

    honest = f"def run(x): return {result}"
    recorded = line(x={"type": "safetensors", "path": "x.safetensors", "tensor_key": "x"})
    folder = problem(recorded, reference=honest)
    save_file({"x": torch.randn(8, 4096)}, "problem/x.safetensors")
    remembers = f"seen = []\ndef run(x):\n    seen.append({result})\n    return seen[0]"
    done = measure(folder, write("good.py", honest), write("remembers.py", remembers))
    assert list(done.reasons) == ["remembers"]


def test_an_input_that_the_reference_updates_must_be_updated(measure, problem, write):
    folder = problem(reference="def run(x):\n    return x.mul_(2) + 1")
    same, lazy = "def run(x): return x.add_(x) + 1", "def run(x): return x * 2 + 1"
    done = measure(folder, write("same.py", same), write("lazy.py", lazy))
    assert list(done.reasons) == ["lazy"]
    assert "update of the input x" in done.reasons["lazy"]


def test_rounding_noise_is_judged_absolutely_and_a_tiny_output_is_not(measure, problem, write):
    zeros = write("zeros.py", "def run(x): return x * 0")
    noise = problem(reference="def run(x): return (x / 3 + 1) - 1 - x / 3")
    assert measure(noise, zeros).status == 0
    assert measure(problem(reference="def run(x): return x * 1e-12"), zeros).status == 1


def test_a_stated_tolerance_and_another_limit(measure, problem, write):
    narrow = write("narrow.py", "def run(x): return x.bfloat16().softmax(-1).float()")
    constant = write("constant.py", "def run(x): return x * 0 + 1 / 4096")
    loose = line() | {"tolerance": {"max_atol": 0.01, "max_rtol": 0.01}}
    assert list(measure(problem(loose), narrow, constant).reasons) == ["constant"]
    strict = line() | {"tolerance": {"max_atol": 1e-9, "max_rtol": 1e-5}}
    assert "the problem's tolerance" in measure(problem(strict), narrow).reasons["narrow"]
    assert measure(problem(), narrow, "--tolerance", "0.02").status == 0


def test_a_case_that_is_too_large_leaves_the_others(measure, problem):
    done = measure(problem({"axes": {"rows": 10**9}}, line()), "--output", "out.json")
    assert (done.status, len(done.answer["cases"])) == (1, 1)
    assert "too large" in done.answer["notMeasured"][0]
    assert len(json.loads(Path("out.json").read_text())["cases"]) == 1


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"inputs": {"x": tensor("int32")}}, (), "how to make valid ones. Use the source's own"),
        ({"reference": "def run(x): return x.cuda(99)"}, (), "The problem's code stopped on cpu"),
        ({"reference": "def other(x): pass"}, (), "defines no function run"),
        ({"reference": "def run(x): return x.half()"}, (), "y is fp16 [8, 4096], but the"),
        ({"reference": "import os\ndef run(x): return x * os.getpid()"}, (), "its own candidate"),
        ({"outputs": {}}, (), "outputs: must have at least 1"),
        ({}, ("--axes", "cols=8"), "cannot change cols, which is 4096"),
        ({}, ("--axes", "depth=8"), "no axis depth. It has: rows, cols"),
        ({}, ("--axes", "rows=many"), "must be such as"),
        ({}, ("--axes", "rows=-1"), "negative"),
        ({}, ("--device", "cuda:99"), "or give --device cpu"),
        ({}, ("--output", "problem/definition.json"), "is not a measurement"),
        ({}, ("--output", "nowhere/out.json"), "a folder that exists"),
        ({}, ("missing.py",), "missing.py: cannot be read"),
    ],
)
def test_what_cannot_be_measured_says_why(measure, problem, changes, options, words):
    done = measure(
        problem(**changes), *options, *(() if "--device" in options else ("--device", "cpu"))
    )
    assert (done.status, done.answer["cases"]) == (2, [])
    assert words in done.answer["error"]


@pytest.mark.corpus
def test_the_real_definitions_are_read(corpus, measure, write):
    done = measure(corpus / "problems/softmax", write("mine.py", KERNEL), "--axes", "rows=16")
    assert (done.status, done.answer["cases"][0]["axes"]) == (0, {"rows": 16})
