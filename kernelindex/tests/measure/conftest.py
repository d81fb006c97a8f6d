import json
from textwrap import dedent
from types import SimpleNamespace

import pytest

from kernelindex.tests.client.conftest import command, job, site  # noqa: F401
from runs.tests.measurements import DEFINITION, REFERENCE


@pytest.fixture(autouse=True)
def _alone_in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # Two threads that spin for each other are a hundred times slower while other tests run.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
def few_rounds(monkeypatch):
    """The same method with fewer samples. No test here asks for a verdict on speed."""
    from kernelindex.measure import rounds

    monkeypatch.setattr(rounds, "MOST_PROCESSES", rounds.FEWEST_PROCESSES)
    monkeypatch.setattr(rounds, "_FIRST_PROCESS", (4, 60))
    monkeypatch.setattr(rounds, "_LATER_PROCESS", (3, 60))


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(content) if isinstance(content, str) else json.dumps(content))
        return name

    return write_file


@pytest.fixture
def problem(write):
    """A folder. By default it holds a small softmax."""

    def write_problem(*lines, reference=REFERENCE, **changes):
        write("problem/definition.json", DEFINITION | {"reference": dedent(reference)} | changes)
        lines = lines or [{"axes": {"rows": 8}, "inputs": {"x": {"type": "random"}}}]
        write("problem/workload.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        return "problem"

    return write_problem


@pytest.fixture
def measure(command, few_rounds):  # noqa: F811
    """`results` has those of the first case, by name."""

    def run(*arguments):
        done = command("measure", *arguments, "--json")
        answer = json.loads(done.out)
        first = answer["cases"][0]["results"] if answer["cases"] else []
        results = {result["implementation"]: result for result in first}
        reasons = {name: result["reason"] for name, result in results.items() if result["reason"]}
        return SimpleNamespace(**vars(done), answer=answer, results=results, reasons=reasons)

    return run
