"""A run's folder: `eval_results.json`, and the kernels that it evaluates."""

import json
import shutil

import pytest

from runs.actions.ingest import ingest
from runs.actions.verify import differences
from runs.importers.options import ReadOptions
from runs.models import Artifact, Run
from runs.suites.tests.evaluations import boards, record
from runs.tests.importers.tool_files import read_inputs

FACTS = {"observed_at": "2026-03-01", "implementation": "Alpha"}
WITH_LEVEL = FACTS | {"level": "1"}
REPORT = {"1": [record(2.0), record(3.0, sample=1)], "2": [record("wrong")]}
SAMPLES = ((1, 0), (1, 1), (2, 0))


def kernel_name(problem, sample, level=1):
    return f"level_{level}_problem_{problem}_sample_{sample}_kernel.py"


def run_folder(folder, samples=SAMPLES, level=1, report=REPORT):
    folder.mkdir()
    if report:
        (folder / "eval_results.json").write_text(json.dumps(report))
    for problem, sample in samples:
        code = f"# {folder.name} {problem} {sample}\n"
        (folder / kernel_name(problem, sample, level)).write_text(code)
    return folder


def sources(result):
    """Each run's code, in the order of the records."""
    assert result.errors == []
    held = {artifact.digest: artifact.content for artifact in result.artifacts}
    specs = [result.part("implementation", index) for index in range(len(result.runs))]
    return [held.get(spec.get("source", {}).get("contentDigest")) for spec in specs]


@pytest.mark.parametrize("way", ["folder", "archive", "named", "forced"])
def test_each_run_gets_its_own_kernel_and_the_files_level(tmp_path, way):
    folder = run_folder(tmp_path / "a", level=2)
    inputs = [folder] if way == "folder" else sorted(folder.iterdir(), reverse=True)
    if way == "archive":
        shutil.make_archive(tmp_path / "run", "zip", tmp_path, "a")
        inputs = [tmp_path / "run.zip"]
    result = read_inputs(inputs, FACTS, format="kernelbench" if way == "forced" else "")
    assert sources(result) == ["# a 1 0\n", "# a 1 1\n", "# a 2 0\n"]
    assert result.part("implementation", 1)["callable"] == {
        "language": "python",
        "path": kernel_name(1, 1, level=2),
        "symbol": "Alpha (sample 1)",
    }
    assert "level 2 problem 1" in result.runs[0].manifest.spec["sourceNative"]["benchmark"]


def test_two_run_folders_keep_their_kernels_and_levels_apart(tmp_path):
    run_folder(tmp_path / "a", [(1, 0)], report={"1": [record(2.0)]})
    run_folder(tmp_path / "b", [(1, 0)], report={"1": [record(4.0)]})
    run_folder(tmp_path / "c", [(1, 0)], level=3, report={"1": [record(5.0)]})
    assert sources(read_inputs([tmp_path], FACTS)) == ["# a 1 0\n", "# b 1 0\n", "# c 1 0\n"]
    [error] = read_inputs([tmp_path], WITH_LEVEL).errors
    assert "has kernels of level 3 beside it, but the fact level is 1" in error


def test_what_has_no_partner_is_told_and_not_guessed(tmp_path):
    run_folder(tmp_path / "a", [(1, 1), (9, 0)])
    run_folder(tmp_path / "unevaluated", report=None)
    result = read_inputs([tmp_path], FACTS)
    assert sources(result) == [None, "# a 1 1\n", None]
    assert result.skipped == {"generated kernel with no evaluation of its own": 4}
    told = " ".join(result.warnings)
    assert f"{kernel_name(1, 0)}, {kernel_name(2, 0)}." in told
    assert f"{kernel_name(9, 0)}): " in told
    alone = read_inputs([tmp_path / "a" / "eval_results.json"], WITH_LEVEL)
    assert result.digests[::2] == alone.digests[::2]
    assert "eval_results.json" in read_inputs([tmp_path / "unevaluated"], FACTS).errors[0]


def test_a_kernel_that_the_evaluation_did_not_find_is_not_its_source(tmp_path):
    absent = record("broken") | {"metadata": {"hardware": "H100", "error": "Kernel not found"}}
    folder = run_folder(tmp_path / "a", [(1, 0)], report={"1": [absent]})
    assert sources(read_inputs([folder], FACTS)) == [None]


def test_kernels_of_two_levels_supply_no_level(tmp_path):
    folder = run_folder(tmp_path / "a")
    (folder / kernel_name(1, 0, level=2)).write_text("# other\n")
    assert "--fact level=" in read_inputs([folder], FACTS).errors[0]
    assert sources(read_inputs([folder], WITH_LEVEL))[0] == "# a 1 0\n"


def test_two_evaluations_in_one_folder_get_no_kernels(tmp_path):
    folder = run_folder(tmp_path / "a")
    (folder / "eval_results_old.json").write_text(json.dumps({"1": [record(9.0)]}))
    result = read_inputs([folder], WITH_LEVEL)
    assert sources(result) == [None] * 4
    assert any("several evaluations" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    "code",
    [
        '"""\n| kernel | n | time (ms) |\n|---|---|---|\n| a | 1 | 2.0 |\n| b | 1 | 3.0 |\n"""\n',
        "apiVersion: kernelindex.dev/v1alpha1\nkind: BenchmarkRun\n",
        json.dumps(REPORT),
    ],
)
def test_python_is_never_read_as_results(tmp_path, code):
    folder = run_folder(tmp_path / "a")
    for name in (kernel_name(1, 0), "notes.py"):
        (folder / name).write_text(code)
    result = read_inputs([folder], FACTS)
    assert sources(result) == [code, "# a 1 1\n", "# a 2 0\n"]
    assert result.skipped == {"file in no known format": 1}


@pytest.mark.django_db
@pytest.mark.parametrize("licence", ["MIT", ""])
def test_the_fuller_copy_supersedes_and_the_board_has_one_system(tmp_path, client, licence):
    folder = run_folder(tmp_path / "a")
    (folder / kernel_name(2, 0)).write_text("PostgreSQL cannot store \0")
    options = ReadOptions(facts=WITH_LEVEL | {"license": licence})
    for path in (folder / "eval_results.json", folder, folder, folder / "eval_results.json"):
        assert ingest([path], actor="tests", options=options).errors == []
    assert Run.objects.count() == 6
    standing = Run.objects.uncorrected()
    assert [bool(run.implementation.spec.get("source")) for run in standing] == [True] * 3
    assert {each.released for each in Artifact.objects.filter(kind="source")} == {bool(licence)}
    [board] = boards(client)
    assert len(board["rows"]) == 1
    assert list(differences()) == []
