"""From a function to a published run, and from there to someone else's note on its page."""

import io
import json
from pathlib import Path

import pytest
from django.contrib.auth.models import User

from attestations.actions.notes import approve_notes
from attestations.actions.tokens import issue_token
from attestations.models import Attestation
from kernelindex.tests.measure.test_problems import MODEL, NEW_MODEL
from runs.actions.ingest import STARTER, ingest
from runs.actions.verify import differences
from runs.models import Run
from runs.tests.measurements import KERNEL
from runs.tests.samples import page_text

pytestmark = [pytest.mark.torch, pytest.mark.usefixtures("site", "few_rounds")]


def published(command, *arguments):
    assert command("measure", *arguments, "--output", "mine.json").status == 0
    assert ingest([Path("mine.json")], actor="tests").errors == []
    return {run.implementation_name: run for run in Run.objects.order_by("id")}


def test_from_a_function_to_a_second_accounts_note(command, client, problem, write, monkeypatch):
    run = published(command, problem(), write("mine.py", KERNEL), "--license", "MIT")["mine"]
    page = page_text(client.get(run.get_absolute_url()))
    assert f"kernelindex reproduce {run.hex[:12]}" in page
    assert (run.evidence_word, run.group.size) == ("reproducible", 2)

    monkeypatch.setenv("KERNELINDEX_TOKEN", issue_token(User.objects.create_user("sceptic"), "t"))
    done = command("reproduce", run.hex[:12], "--yes", "--post")
    assert done.status == 0, done.err
    assert "| def run(x):" in done.out
    assert "Your note waits for a curator" in done.out
    note = Attestation.objects.get()
    approve_notes(Attestation.objects.all(), actor="curator", reason="Seen.")
    notes = page_text(client.get(run.get_absolute_url())).partition("Replications and notes")[2]
    assert "sceptic" in notes
    assert run.hardware.name in notes
    assert note.observed_ns > 0
    run.refresh_from_db()
    assert run.evidence_word == "reproducible"
    assert list(differences()) == []


def test_nothing_runs_unseen_or_unasked(command, problem, write, monkeypatch, tmp_path):
    marks = f"open({str(tmp_path / 'ran')!r}, 'w')  # \x1b[2K\n{KERNEL}"
    run = published(command, problem(), write("mine.py", marks), "--license", "MIT")["mine"]
    Path("ran").unlink()
    for typed in ("", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        done = command("reproduce", run.hex)
        assert (done.status, Path("ran").exists()) == (2, False)
        assert "torch.softmax" in done.out
        assert r"'w')  # \x1b[2K" in done.out
    assert command("fetch", run.hex).status == 0
    assert not Path("ran").exists()
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert (command("reproduce", run.hex).status, Path("ran").exists()) == (0, True)


def assert_measures_the_same(command, run):
    """Its reproduction is another run of the same implementation, in the same group."""
    done = command("reproduce", run.hex, "--yes", "--json", "--output", "again.json")
    assert done.status == 0, done.err
    assert json.loads(done.out)["comparison"]["outcome"] in ("agrees", "disagrees", "inconclusive")
    report = ingest([Path("again.json")], actor="tests")
    assert {kind for kind, count in report.new.items() if count} == {"runs"}
    same = Run.objects.filter(group=run.group, implementation=run.implementation)
    assert same.count() >= 2


def test_a_reproduction_has_the_runs_own_digests(command, problem, write):
    write("steps.py", KERNEL.rstrip())
    write("mine.py", "from steps import run as fast\n")
    line = {"axes": {"rows": 4}, "tolerance": {"max_atol": 1e-3, "max_error_cap": 0.25}}
    options = ("--license", "MIT", "--tolerance", "0.003")
    runs = published(command, problem(line), "mine.py:fast", *options)
    Path("steps.py").unlink()
    assert_measures_the_same(command, runs["mine:fast"])
    assert_measures_the_same(command, runs["reference"])


def test_a_kernelbench_run_is_reproduced_and_fetched(command, write):
    files = write("7_Linear.py", MODEL), write("new.py", NEW_MODEL)
    run = published(command, *files, "--axes", "Batch=4", "--license", "MIT")["new"]
    assert_measures_the_same(command, run)
    suggested = json.loads(command("fetch", run.hex, "got", "--json").out)["command"]
    assert command(*suggested.split()[1:]).status == 0


def test_a_new_site_has_a_result_to_reproduce_and_to_challenge(command):
    ingest([STARTER], actor="tests")
    run = Run.objects.filter(implementation__name="by_norm").order_by("value").first()
    assert command("reproduce", run.hex, "--yes").status == 0
    assert command("fetch", run.operation.slug).status == 0
    folder = run.operation.slug
    done = command("measure", folder, f"{folder}/candidate.py", "--axes", "rows=64", "--json")
    check = json.loads(done.out)["check"]
    assert {row["operation"] for row in check["runs"]} == {run.operation_name}
    # This machine may or may not be the one that measured the starter data.
    assert check["errors"] == []


def test_asking_for_a_rank_sends_no_source(command, problem, write, monkeypatch):
    from kernelindex.client.connection import Connection

    published(command, problem(), write("first.py", KERNEL))
    sent, send = [], Connection.send

    def record(self, path, body=None, *rest):
        sent.append(body)
        return send(self, path, body, *rest)

    monkeypatch.setattr(Connection, "send", record)
    monkeypatch.delenv("KERNELINDEX_TOKEN")
    broken = write("broken.py", "def run(x): raise ValueError('my secret idea')")
    done = command("measure", "problem", write("second.py", KERNEL + "# secret"), broken)
    assert " of 4" in done.out.partition("Where it would rank")[2]
    [body] = sent
    assert not any(words in body for words in (b"secret", b"def run", b"torch.softmax"))
    assert Run.objects.count() == 2


def test_a_run_without_a_licence_says_what_is_missing(command, problem, write):
    run = published(command, problem(), write("mine.py", KERNEL))["mine"]
    done = command("reproduce", run.hex, "--yes")
    assert (done.status, "cannot be reproduced" in done.err) == (2, True)
    assert "def run" not in done.out + done.err
