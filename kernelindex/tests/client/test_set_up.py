"""The facts of the set-up, as each command passes them on."""

import pytest

from runs.history.tests.jobs import Job, sha, table
from runs.models import Environment, Import


@pytest.fixture
def times(tmp_path):
    path = tmp_path / "times.csv"
    path.write_text(table(1.0))
    return path


def under(driver):
    return ("--fact", f"driver={driver}", "--fact", "toolkit=12.8", "--fact", "setup=clocks locked")


def test_a_report_under_another_driver_names_it(site, command, times, monkeypatch):
    monkeypatch.setenv("KERNELINDEX_TOKEN", Job().token)
    command("publish", times, "--commit", sha(0), "--branch", "main", *under("570.86"))
    assert Environment.objects.get().summary == "CUDA 12.8, driver 570.86, clocks locked"
    assert command("report", times, *under("570.86")).status == 0
    upgraded = command("report", times, *under("575.51"))
    assert (upgraded.status, "(Driver): 570.86 → 575.51" in upgraded.out) == (3, True)


def test_place_and_submit_tell_drivers_apart(site, command, times):
    command("ingest", times, *under("570.86"))
    times.write_text(table(0.5, provider="mine"))
    assert "of 2" in command("place", times, *under("570.86")).out
    assert "of 2" not in command("place", times, *under("575.51")).out
    command("submit", times, *under("575.51"))
    assert Import.objects.get(submitter__username="dev").options["facts"]["driver"] == "575.51"
