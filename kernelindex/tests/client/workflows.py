"""Runs a workflow's steps as GitHub Actions would, for as much of it as the recipe uses."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from kernelindex.tests.processes import MANAGE, environment

TOOLS = f"""
    kernelindex() {{ {shlex.join(MANAGE)} "$@"; }}
    python() {{ {shlex.quote(sys.executable)} "$@"; }}
    gh() {{ python {shlex.quote(str(Path(__file__).with_name("fake_gh.py")))} "$@"; }}
"""


class WorkflowRun:
    """`context` has the value of each expression, and `artifacts` is the folder that keeps them."""

    def __init__(self, workflow, context, variables, artifacts):
        self.folder = Path(tempfile.mkdtemp(dir=artifacts.parent))
        self.workspace, self.summary = self.folder / "workspace", self.folder / "summary.md"
        self.workspace.mkdir()
        self.summary.touch()
        self.context = {"runner.temp": str(self.folder), "github.token": "for-this-job", **context}
        self.variables = workflow.get("env", {}) | variables
        self.artifacts = artifacts
        # The names of the steps that ran, and the name, status and output of one that failed.
        self.ran, self.failure = [], None
        [job] = workflow["jobs"].values()
        if self.holds(job.get("if")):
            for step in job["steps"]:
                if not self.holds(step.get("if")):
                    continue
                if "uses" in step:
                    self.use(step)
                else:
                    self.run(step)

    def filled(self, values):
        def value_of(match):
            return self.context[match[1]]

        return {name: re.sub(r"\${{ (.*?) }}", value_of, str(v)) for name, v in values.items()}

    def holds(self, condition):
        if condition is None:
            return not self.failure
        terms = condition.removeprefix("${{ ").removesuffix(" }}").split(" && ")
        if "!cancelled()" in terms:
            terms.remove("!cancelled()")
        elif self.failure:
            return False
        return all(self.compares(*term.split(" ")) for term in terms)

    def compares(self, expression, operator, text):
        if expression.startswith("hashFiles("):
            value = "a hash" if (self.workspace / expression.split("'")[1]).exists() else ""
        elif expression.startswith("steps."):
            value = self.context.get(expression, "")
        else:
            value = self.context[expression]
        return (value == text.strip("'")) == {"==": True, "!=": False}[operator]

    def use(self, step):
        action, given = step["uses"].partition("@")[0], self.filled(step["with"])
        if action == "actions/checkout":
            subprocess.run(["git", "clone", "-q", ".", self.workspace], check=True)
        elif action == "actions/upload-artifact":
            (self.artifacts / given["name"]).mkdir(parents=True)
            shutil.copy(self.workspace / given["path"], self.artifacts / given["name"])
        elif action == "actions/download-artifact":
            if (self.artifacts / given["name"]).exists():
                shutil.copytree(self.artifacts / given["name"], given["path"], symlinks=True)
            else:
                assert step["continue-on-error"]
        else:
            assert action == "actions/setup-python"

    def run(self, step):
        outputs = self.folder / "outputs"
        outputs.write_text("")
        variables = environment(
            **self.variables | self.filled(step.get("env", {})),
            GITHUB_OUTPUT=outputs,
            GITHUB_STEP_SUMMARY=self.summary,
        )
        # pytest-benchmark measures nothing where it takes itself for one of several workers.
        variables.pop("PYTEST_XDIST_WORKER", None)
        script = ["bash", "-e", "-c", TOOLS + step["run"]]
        done = subprocess.run(
            script, cwd=self.workspace, env=variables, capture_output=True, text=True
        )
        self.ran.append(step["name"])
        if done.returncode:
            self.failure = (step["name"], done.returncode, done.stdout + done.stderr)
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
