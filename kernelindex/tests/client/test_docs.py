"""Runs the examples in the docs. In their output, `...` stands for anything."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from kernelindex.tests.processes import MANAGE, ROOT, environment
from runs.actions.export_job import build_export
from runs.actions.ingest import STARTER, ingest
from runs.models import Run
from runs.policy.units import to_nanoseconds
from runs.tests.samples import publish, result


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def examples(page):
    for block in blocks(page, "console"):
        for example in block.replace("\\\n", "").split("$ ")[1:]:
            yield example.partition("\n")[::2]


def shows(printed, expected):
    pieces = [" ".join(piece.split()) for piece in re.split(r"\.\.\.|\n", expected)]
    return re.search(".*?".join(map(re.escape, pieces)), " ".join(printed.split()))


@pytest.fixture
def run_example(site, saved, tmp_path):
    ingest([STARTER], actor="tests")
    [baseline] = publish(result("plain", 6000))
    saved(result("tiled", 5000))
    build_export.call()
    given = {name: os.environ[name] for name in ("KERNELINDEX_URL", "KERNELINDEX_TOKEN")}
    variables = environment(BASELINE=baseline.hex, **given)

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stderr)
        return done.stdout

    return run


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_examples_print_what_the_docs_show(run_example, tmp_path):
    shown = [*examples("api.md"), *examples("client.md")]
    assert len(shown) > 12
    for command, expected in shown:
        script = f'kernelindex() {{ {shlex.join(MANAGE)} "$@"; }}; {command}'
        printed = run_example("sh", "-c", script)
        assert shows(printed, expected), (command, printed)
    assert (tmp_path / "catalog.jsonl.zst").stat().st_size > 1000
    [paging] = blocks("api.md", "python")
    listed = Run.objects.filter(project__slug="cpu-examples").count()
    assert len(run_example(sys.executable, "-c", paging).splitlines()) == listed > 5


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_pandas_and_duckdb_read_all_runs_as_the_docs_show(run_example):
    publish(result("runner-up", 7000))
    build_export.call()
    [download] = blocks("data.md", "sh")
    run_example("sh", "-c", download)
    with_pandas, with_duckdb = blocks("data.md", "python")
    leaders = Run.objects.filter(standing__rank=1, hardware__name="NVIDIA B200")
    assert 1 < leaders.count() < Run.objects.filter(hardware__name="NVIDIA B200").count()
    for example in (with_pandas, with_duckdb):
        printed = run_example(sys.executable, "-c", example)
        times = [float(time) for time in re.findall(r"(\d+\.\d+)\W*$", printed, re.M)]
        expected = [to_nanoseconds(run.value, run.unit) for run in leaders]
        assert sorted(times) == pytest.approx(sorted(expected)), printed


def test_the_table_is_read_as_its_example_shows(db, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gelu.csv").write_text(blocks("tables.md", "csv")[0])
    for typed, expected in examples("tables.md"):
        done = command(*shlex.split(typed)[1:])
        assert shows(done.out + done.err, expected), (typed, done)
    assert Run.objects.count() == 3


def test_every_route_is_in_the_docs(db, client):
    page = (ROOT / "docs/api.md").read_text()
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert [path for path in paths if f"`{path.removeprefix('/api/v1')}`" not in page] == []
