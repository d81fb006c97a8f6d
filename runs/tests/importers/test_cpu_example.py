import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from runs.actions.ingest import STARTER
from runs.importers.reading import FORMATS
from runs.models import Run
from runs.tests.importers.tool_files import read_inputs

ROOT = Path(__file__).parents[3]


@pytest.mark.django_db
def test_the_starter_has_groups_to_rank():
    call_command("ingest", "--starter", "--fact", "gpu=B200")
    runs = Run.objects.filter(project__name="CPU examples")
    assert len(runs) == 18
    for run in runs:
        assert (run.group.size, run.hardware.architecture) == (3, "cpu")
        assert "CPU example" in run.operation_name


def test_running_the_example_again_measures_the_recorded_code_and_case(tmp_path):
    command = [sys.executable, "-m", "pytest", ROOT / "examples/cpu-kernels"]
    command += ["-k", "einsum and 64x256", f"--benchmark-json={tmp_path / 'again.json'}"]
    subprocess.run(command, check=True, capture_output=True, env={"PATH": os.environ["PATH"]})
    again = read_inputs([tmp_path / "again.json"], facts={}).run
    recorded = read_inputs([STARTER.path / "cpu-examples.json"], facts={})
    assert {again["implementationDigest"], again["workloadDigest"]} <= set(recorded.specs)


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
