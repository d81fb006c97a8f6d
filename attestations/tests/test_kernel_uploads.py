"""KernelBench's results with their kernels, as several files of one upload."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from runs.models import Import, Run
from runs.suites.tests.evaluations import record
from runs.tests.admin.curating import as_shown, decide, work

FACTS = {"observed_at": "2026-08-01", "implementation": "Alpha", "license": "MIT"}
KERNEL = "level_2_problem_7_sample_0_kernel.py"


def run_files(milliseconds):
    report = json.dumps({"7": [record(milliseconds)]})
    return [("eval_results.json", report), (KERNEL, f"# Takes {milliseconds} ms\n")]


def publish(member, curator, files, **facts):
    def post(**fields):
        chosen = [SimpleUploadedFile(name, text.encode()) for name, text in files]
        return member.post("/submit", {"file": chosen, **FACTS, **facts, **fields})

    assert post(send=post().context["check"].upload.fingerprint).status_code == 302
    work()
    batch = Import.objects.latest("id")
    decide(curator, batch, "publish", **as_shown(curator, batch))


def test_a_submitted_kernel_becomes_its_runs_public_source(member, curator):
    publish(member, curator, run_files(2.0))
    run = Run.objects.get()
    assert run.benchmark == "KernelBench level 2 problem 7"
    [source] = member.get(f"/api/v1/runs/{run.hex}").json()["artifacts"]
    assert (source["fileName"], source["available"]) == (KERNEL, True)


def test_two_runs_without_their_folders_are_published_with_no_guess(member, curator):
    publish(member, curator, run_files(2.0) + run_files(3.0), level="2")
    assert ["source" in run.implementation.spec for run in Run.objects.all()] == [False, False]
