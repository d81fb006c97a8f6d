"""The installed command, a live server and the real example kernel."""

import json
import os
import re
import shlex
import subprocess
import sys
from io import StringIO

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from kernelindex.client import machine
from kernelindex.tests.processes import MANAGE
from runs.actions.ingest import STARTER, ingest
from runs.models import Rerun, Run
from runs.tests import samples as s
from runs.tests.admin.curating import act, bundle_bytes, staff
from runs.tests.runners import approve, rerunnable

WHO = {"actor": "curator", "reason": "A busy test machine"}


@pytest.fixture
def shell(tmp_path):
    """As on a runner: no database, and none of the test run's settings."""
    kept = {
        k: v for k, v in os.environ.items() if not k.startswith(("DJANGO", "DATABASE", "PYTEST"))
    }
    kept |= {
        "KERNELINDEX_DATA_DIR": str(tmp_path / "runner"),
        "OMP_NUM_THREADS": "1",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
    }
    (tmp_path / "examples").symlink_to(settings.ASSETS_DIR / "examples")

    def run(script):
        script = f'kernelindex() {{ {shlex.join(MANAGE)} "$@"; }}\n{script}'
        command = ["bash", "-ec", script]
        done = subprocess.run(command, env=kept, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.torch
def test_the_documented_walk_through(live_server, shell, tmp_path):
    page = (settings.ASSETS_DIR / "docs/reruns.md").read_text()
    first, second = re.findall(r"```sh\n(.*?)```", page, re.S)
    _, case, measuring, importing = first.strip().splitlines()
    ingest([STARTER], actor="tests")

    shell(f"{case}\n{measuring}")
    # In this process, which has the test's database.
    _, command, file = importing.split()
    call_command(command, str(tmp_path / file), verbosity=0)
    run, curator = Run.objects.with_setup().latest("id"), staff("curator", "correct_run")
    act(curator, "queue_for_a_rerun", [run], reason="A trial.")
    fields = {"operator": "Me", "host": "desk", "hardware": run.hardware_id}
    token = curator.post("/admin/runs/runner/add/", fields).context["token"]

    second = second.replace("kir_...", token).replace("http://127.0.0.1:8000", live_server.url)
    assert "The run is " in shell(f"{case}\n{second}")
    # Whether the times agree depends on what else this machine is doing.
    rerun = Rerun.objects.get()
    assert (run.implementation_name, rerun.run) == ("by_norm", run)
    assert (rerun.mismatches, rerun.failure, len(rerun.samples)) == ({}, "", 2)
    assert os.uname().nodename not in str(Rerun.objects.first().machine)
    assert not list((tmp_path / "runner").glob("*.sqlite3"))


def test_only_a_failure_that_the_tool_reports_disputes(live_server, tmp_path, monkeypatch):
    (run,) = s.publish(rerunnable())
    monkeypatch.setattr(machine, "_output", lambda tool, *_: "B200, 1" * (tool == "nvidia-smi"))
    token = approve(run.hardware)[1]

    def rerun(*command):
        printed = StringIO()
        server = {"server": live_server.url, "token": token, "stdout": printed, "stderr": printed}
        call_command("rerun", run.hex, "--", *command, **server)
        return printed.getvalue()

    with pytest.raises(CommandError, match="cannot be started"):
        rerun("no-such-benchmark")
    assert not Rerun.objects.exists()

    said = rerun(sys.executable, "-m", "not_installed")
    assert "the fault may be in the command or on this machine" in said
    assert "disputes nothing unless a curator confirms the failure. The run is reported." in said

    wrong = tmp_path / "wrong.json"
    wrong.write_bytes(bundle_bytes(rerunnable(ns=None, status="incorrect_numerical")))
    assert "and disputed" in rerun("sh", "-c", 'cat "$0"; exit 1', str(wrong))


def test_a_rerun_shows_a_proposal_and_reads_by_a_saved_reading(live_server, tmp_path, monkeypatch):
    (run,) = s.publish(rerunnable())
    monkeypatch.setattr(machine, "_output", lambda tool, *_: "B200, 1" * (tool == "nvidia-smi"))
    server = {"server": live_server.url, "token": approve(run.hardware)[1]}
    (table := tmp_path / "times.csv").write_text("op,version,ms\ngelu,v0,2\ngelu,v1,1\n")

    def rerun(*flags):
        upload, said = StringIO(), StringIO()
        words = ["--dry-run", "--times=1", *flags, run.hex, "cat", str(table)]
        call_command("rerun", *words, **server, stdout=upload, stderr=said)
        [results] = json.loads(upload.getvalue())["repetitions"]
        return len(results), "guesses:" in said.getvalue()

    assert rerun(f"--save-reading={tmp_path / 'reading.toml'}") == (2, True)
    assert rerun(f"--reading={tmp_path / 'reading.toml'}") == (2, False)


def amd_smi(name, **driver):
    return {"gpu": 0, "asic": {"market_name": name}, "driver": driver or "N/A"}


def rocm_smi(name):
    report = {"card0": {"Card Series": name}, "system": {"Driver version": "6.8.5"}}
    return f"WARNING: idle\n{json.dumps(report)}"


MI300X = "AMD Instinct MI300X"
PROC_VERSION = "Linux version 6.8.0-52-generic (ada@gpu-07) (gcc 13.3.0) #53-Ubuntu SMP"


@pytest.mark.parametrize(
    ("outputs", "gpus", "drivers"),
    [
        ({"nvidia-smi": "NVIDIA B200, 580.65\n" * 2}, ["NVIDIA B200"], ["580.65"]),
        ({"nvidia-smi": "[N/A], [N/A]\nNVIDIA L4, N/A\n"}, ["NVIDIA L4"], []),
        ({"nvidia-smi": "No devices were found\n", "amd-smi": "null"}, [], []),
        ({"rocm-smi": rocm_smi(MI300X)}, [MI300X], ["6.8.5"]),
        ({"rocm-smi": rocm_smi("N/A")}, [], ["6.8.5"]),
        ({"amd-smi": json.dumps([amd_smi(MI300X, version="6.1")], indent=4)}, [MI300X], ["6.1"]),
        ({"amd-smi": json.dumps([amd_smi(MI300X, version=PROC_VERSION)])}, [MI300X], ["6.8.0"]),
        (
            {"amd-smi": json.dumps([amd_smi(MI300X, version=PROC_VERSION.replace(" ", ""))])},
            [MI300X],
            ["6.8.0"],
        ),
        ({"amd-smi": json.dumps([amd_smi(MI300X, version="built by ada@gpu-07")])}, [MI300X], []),
        ({"amd-smi": "[WARN] x\n" + json.dumps({"gpu_data": [amd_smi(MI300X)]})}, [MI300X], []),
        (
            {"amd-smi": json.dumps([amd_smi("N/A")]), "rocm-smi": rocm_smi(MI300X)},
            [MI300X],
            ["6.8.5"],
        ),
    ],
)
def test_devices_from_the_vendors_tools(monkeypatch, outputs, gpus, drivers):
    monkeypatch.setattr(machine, "_output", lambda tool, *_: outputs.get(tool, ""))
    found = machine.detect()
    assert (found.gpus, list(found.software.values())[1:]) == (gpus, drivers)
