"""Every command that reads results takes a measurement's file, with no facts."""

import json
from pathlib import Path

from runs.models import Run
from runs.tests import measurements as m


def test_validate_place_and_submit(site, command):
    file = m.saved(Path(), m.measurement())
    assert command("validate", file).status == 0
    placed = json.loads(command("place", file, "--json").out)
    assert [(row["implementation"], row["rank"]) for row in placed["runs"]] == [
        ("reference", 2),
        ("mine", 1),
    ]
    assert "is pending" in command("submit", file).out


def test_a_changed_kernel_goes_on_in_its_series(job, command):
    first = m.saved(Path(), m.measurement(50_000))
    commit = ("--commit", "a" * 40, "--branch", "main", "--committed-at", "2026-08-01T12:00:00Z")
    done = command("publish", first, *commit)
    assert done.status == 0, done.err
    assert Run.objects.filter(self_published=True).count() == 2
    slower = m.measurement(90_000, kernel=m.KERNEL + "# slower\n", at="2026-08-02T12:00:00Z")
    done = command("report", m.saved(Path(), slower), "--json")
    assert done.status == 1
    assert sorted(case["verdict"] for case in json.loads(done.out)["cases"]) == [
        "slower",
        "unchanged",
    ]
