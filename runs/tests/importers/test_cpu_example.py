import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from kernelindex.measure.built_in import BUILT_IN
from runs.actions.ingest import STARTER
from runs.importers.reading import FORMATS
from runs.models import Run
from runs.tests.importers.tool_files import read_inputs

ROOT = Path(__file__).parents[3]


@pytest.mark.django_db
def test_the_starter_has_groups_to_rank_and_runs_to_reproduce(client):
    call_command("ingest", "--starter", "--fact", "gpu=B200")
    runs = Run.objects.filter(project__name="CPU examples")
    assert len(runs) == 8
    for run in runs:
        assert (run.group.size, run.hardware.architecture) == (3, "cpu")
        held = client.get(f"/api/v1/runs/{run.hex}/reproduction").json()
        assert held["command"]
        example = f"examples/measure/{run.benchmark}/{run.implementation_name}.py"
        assert held["code"] == (ROOT / example).read_text()


@pytest.mark.parametrize("name", ["rmsnorm", "softmax"])
def test_the_starter_was_measured_on_todays_built_in_problems(name):
    recorded = json.loads((STARTER.path / f"cpu-{name}.json").read_text())
    reference = {"reference": recorded["implementations"][0]["source"]["text"]}
    assert recorded["problem"]["definition"] | reference == BUILT_IN[name].definition()


def test_the_pytest_benchmark_example_gives_a_checked_run_with_its_source(tmp_path):
    command = [sys.executable, "-m", "pytest", ROOT / "examples/cpu-kernels"]
    command += ["-k", "einsum and 64x256", f"--benchmark-json={tmp_path / 'mine.json'}"]
    subprocess.run(command, check=True, capture_output=True, env={"PATH": os.environ["PATH"]})
    read = read_inputs([tmp_path / "mine.json"], facts={})
    assert read.run["correctness"] == {"comparator": "allclose"}
    assert read.part("implementation")["source"]["fileName"] == "einsum.py"


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_and_its_facts_are_documented(name):
    lines = (ROOT / "docs/formats.md").read_text().splitlines()
    [row] = [line for line in lines if line.startswith("| `") and f"`{name}`" in line.split("|")[1]]
    # A format with many facts links to them.
    for page, anchor in re.findall(r"\]\((\w+\.md)?#([\w-]+)\)", row):
        text = (ROOT / "docs" / (page or "formats.md")).read_text()
        row += text if page else text.lower().partition(f"# {anchor}\n")[2].partition("\n#")[0]
    shared = {"project", "version", "repository", "license"}
    assert [fact for fact in set(FORMATS[name].facts) - shared if f"`{fact}" not in row] == []
