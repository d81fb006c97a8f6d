"""A proposed reading, through the client and a live server."""

import json

import pytest

from runs.history.tests.jobs import Job, sha
from runs.models import Import, Run
from runs.tests.tables.test_proposals import Terminal

GUESSED = "op,rows,version,ms\ngelu,512,v0,0.09\ngelu,512,v1,0.03\n"
FACTS = ["--fact=gpu=B200", "--fact=observed_at=2026-08-01"]


@pytest.fixture
def folder(site, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "times.csv").write_text(GUESSED)
    return tmp_path


@pytest.fixture
def publish(folder, command, monkeypatch):
    monkeypatch.setenv("KERNELINDEX_TOKEN", Job().token)

    def run(*options, commit=0, file="times.csv"):
        where = ["--commit", sha(commit), "--branch", "main"]
        return command("publish", file, "--fact=gpu=B200", *where, *options)

    return run


def test_publish_shows_a_proposal_and_stores_it_only_once_accepted(publish):
    refused = publish()
    assert (refused.status, Run.objects.count()) == (2, 0)
    assert [text for text in ("1. v1", "guesses:", "--accept") if text not in refused.err] == []
    assert json.loads(publish("--json").out)["proposal"]["groups"][0]["leader"] == "v1"
    dry = publish("--dry-run")
    assert (dry.status, "goes on with the proposed" in dry.err, Run.objects.count()) == (0, True, 0)
    accepted = publish("--accept", "--json")
    assert (accepted.status, Run.objects.count()) == (0, 2)
    assert json.loads(accepted.out)["proposal"]["guesses"]


@pytest.mark.parametrize(("typed", "status", "runs"), [("y\n", 0, 2), ("\n", 2, 0)])
def test_publish_asks_on_a_terminal(publish, monkeypatch, typed, status, runs):
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    monkeypatch.setattr("sys.stderr", Terminal())
    assert (publish().status, Run.objects.count()) == (status, runs)


def test_a_saved_reading_serves_later_commits_until_a_column_is_new(publish, folder):
    assert publish("--dry-run", "--save-reading", "reading.toml").status == 0
    assert "observed_at" not in (folder / "reading.toml").read_text()
    (folder / "next.csv").write_text(GUESSED.replace("0.03", "0.02"))
    later = publish("--reading", "reading.toml", "--json", commit=1, file="next.csv")
    assert (later.status, json.loads(later.out)["proposal"], Run.objects.count()) == (0, None, 2)

    (folder / "wider.csv").write_text("op,rows,version,ms,K\ngelu,512,v0,0.09,8\n")
    wider = publish("--reading", "reading.toml", commit=2, file="wider.csv")
    assert (wider.status, Run.objects.count()) == (2, 2)


def test_submit_needs_acceptance_too(folder, command):
    refused = command("submit", "times.csv", *FACTS)
    assert (refused.status, Import.objects.count()) == (2, 0)
    accepted = command("submit", "times.csv", *FACTS, "--accept")
    assert (accepted.status, Import.objects.count()) == (0, 1)
    assert "accept" not in Import.objects.get().options["facts"]


@pytest.mark.parametrize("name", ["place", "validate", "report"])
def test_a_command_that_stores_nothing_goes_on_and_says_so(folder, command, monkeypatch, name):
    if name == "report":
        monkeypatch.setenv("KERNELINDEX_TOKEN", Job().token)
    guessed = command(name, "times.csv", *FACTS, "--save-reading", "reading.toml")
    assert (guessed.status, "goes on with the proposed" in guessed.err) == (0, True)
    assert json.loads(command(name, "times.csv", *FACTS, "--json").out)["proposal"]["guesses"]
    settled = command(name, "times.csv", "--reading", "reading.toml", "--json")
    assert (settled.status, json.loads(settled.out)["proposal"]) == (0, None)


@pytest.mark.parametrize("name", ["place", "validate", "submit"])
def test_a_broken_reading_is_named(folder, command, name):
    (folder / "reading.toml").write_text("[[table]\n")
    broken = command(name, "times.csv", "--reading", "reading.toml")
    assert (broken.status, "reading.toml: is not valid TOML" in broken.err) == (2, True)
