"""The installed command, a live server and the real example benchmark."""

import os
import subprocess
import sys

import pytest
from django.conf import settings

from kernelindex.client.machine import amd_devices, nvidia_devices
from runs.actions import runners, trust
from runs.actions.ingest import ingest
from runs.models import Rerun, Run, Runner
from runs.tests import samples as s
from runs.tests.runners import approve

BENCHMARK = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "examples/cpu-kernels"]
ONE_CASE = ["-k", "rmsnorm and einsum and 64x1024"]
WHO = {"actor": "curator", "reason": "A busy test machine"}


@pytest.fixture
def shell(tmp_path):
    """As on a runner: no database, and none of the test run's settings."""
    kept = {
        k: v for k, v in os.environ.items() if not k.startswith(("DJANGO", "DATABASE", "PYTEST"))
    }
    kept |= {
        "KERNELINDEX_DATA_DIR": str(tmp_path / "runner"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    kept["PYTEST_PLUGINS"] = "pytest_benchmark.plugin"

    def run(*words, **environment):
        return subprocess.run(
            words, env=kept | environment, cwd=settings.ASSETS_DIR, capture_output=True, text=True
        )

    return run


@pytest.mark.django_db(transaction=True)
def test_verified_then_disputed_then_revoked(live_server, shell, tmp_path):
    recorded = tmp_path / "recorded.json"
    assert shell(*BENCHMARK, *ONE_CASE, f"--benchmark-json={recorded}").returncode == 0
    assert ingest([recorded], actor="tests").errors == []
    run = Run.objects.with_setup().get()
    trust.set_noise_band(run.group.protocol, 2, **WHO)
    runners.queue_reruns(Run.objects.all(), **WHO)
    token = approve(run.hardware)[1]

    def rerun(*words, **environment):
        command = [sys.executable, "manage.py", "rerun", "--server", live_server.url]
        return shell(*command, *words, KERNELINDEX_RUNNER_TOKEN=token, **environment)

    measuring = ["--", *BENCHMARK, *ONE_CASE, "--benchmark-json={output}"]
    assert run.hex in rerun("--list").stdout
    assert "cannot be started" in rerun(run.hex, "--", "no-such-benchmark").stderr
    assert not Rerun.objects.exists()

    done = rerun(run.hex[:10], "--times", "2", *measuring)
    assert "The run is verified." in done.stdout, done.stdout + done.stderr
    assert len(Rerun.objects.get().samples) == 2
    assert os.uname().nodename not in str(Rerun.objects.get().machine)

    assert "and disputed" in rerun(run.hex, "--times", "1", *measuring, CPU_KERNELS_SLOW="1").stdout
    assert s.fresh(run).disputed

    runners.revoke_runners(Runner.objects.all(), **WHO)
    assert (s.fresh(run).evidence, s.fresh(run).disputed) == (run.evidence, False)
    refused = rerun("--list")
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert not list((tmp_path / "runner").glob("*.sqlite3"))


def test_devices_from_the_vendors_tools():
    listing = "NVIDIA H100 80GB HBM3, 580.65.06\nNVIDIA H100 80GB HBM3, 580.65.06\n"
    assert nvidia_devices(listing) == (
        ["NVIDIA H100 80GB HBM3"] * 2,
        {"NVIDIA driver": "580.65.06"},
    )
    report = 'WARNING: idle\n{"card0": {"Card Series": "AMD Instinct MI300X"}, '
    report += '"system": {"Driver version": "6.8.5"}}\n'
    assert amd_devices(report) == (["AMD Instinct MI300X"], {"AMD driver": "6.8.5"})
    assert nvidia_devices("No devices were found\n") == amd_devices("") == ([], {})
