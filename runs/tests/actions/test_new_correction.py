"""Follows the recipe for a new correction, as the docs give it, on a copy of the source."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from kernelindex.tests.processes import ROOT

FOLDERS = ("kernelindex", "runs", "attestations", "templates", "static")
FILES = ("manage.py", "conftest.py", "pyproject.toml")


def insert(path, text, *, before):
    source = path.read_text()
    assert source.count(before) == 1
    path.write_text(source.replace(before, text + before))


def python(tree, *arguments):
    variables = os.environ | {"PYTHONPATH": str(tree), "KERNELINDEX_DATA_DIR": str(tree / "data")}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=tree, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.sqlite
def test_the_recipe_gives_both_kinds_of_run_a_whole_correction(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in FILES:
        shutil.copy(ROOT / file, tmp_path)
    recipe = (ROOT / "docs/architecture.md").read_text().partition("### Adding a correction")[2]
    declaration, columns = re.findall(r"```python\n(.*?)```", recipe, re.DOTALL)[:2]

    states, model = tmp_path / "runs/policy/states.py", tmp_path / "runs/models/correctable.py"
    insert(states, declaration, before="HELD = RunState(")
    insert(states, "    OUTDATED,\n", before="    HELD,\n")
    insert(model, re.sub(r"(?m)^(?=.)", "    ", columns), before="\n    class Meta:")
    python(tmp_path, "manage.py", "makemigrations", "runs")

    outcome = python(tmp_path, "-m", "pytest", "-q", "runs/tests/actions/outdated_runs.py")
    assert "4 passed" in outcome
