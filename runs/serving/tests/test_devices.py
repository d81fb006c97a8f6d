"""The pages of devices that only serving runs use."""

import json

import pytest
from django.core.management import call_command

from runs.actions import corrections
from runs.actions.runners import hardware_for_runner
from runs.actions.verify import differences
from runs.actions.writing import writing
from runs.compression import zstd
from runs.derived import refresh_everything
from runs.history.tests.jobs import Job
from runs.models import Hardware, Runner, ServingGroup, ServingRun
from runs.serving.tests.samples import publish, served, topology
from runs.tests import samples as kernels
from runs.tests.actions.test_export import export_and_forget
from runs.tests.samples import page_text

pytestmark = pytest.mark.django_db
PAGE = "/gpus/amd-instinct-mi325x"
WHO = {"actor": "curator", "reason": "A mistake."}


@pytest.fixture
def run():
    return publish(served(topology=topology("AMD Instinct MI325X 256GB HBM3e")))[0]


def listed(client):
    rows = client.get("/api/v1/hardware").json()["hardware"]
    return {row["slug"]: (row["runCount"], row["servingRunCount"]) for row in rows}


def test_it_has_a_page_that_is_listed_and_linked(client, run):
    text = page_text(client.get(PAGE))
    for fact in ("1 serving run, and no kernel results", "6,000 GB/s", "Otter-3.1-8B"):
        assert fact in text
    for address in ("/gpus", "/serving", run.get_absolute_url(), run.group.get_absolute_url()):
        assert f'href="{PAGE}"' in client.get(address).text, address
    assert PAGE in client.get("/sitemap-gpus-0.xml").text
    assert listed(client) == {"amd-instinct-mi325x": (0, 1)}
    assert "MI325X" not in page_text(client.get("/runs"))


def test_an_unlisted_kernel_run_displaces_no_serving_result(client, run):
    on_it = kernels.result("upstart", env=kernels.environment(run.group.hardware.name, "gfx942"))
    Job("upstart").publish(1, "\n".join(map(json.dumps, on_it)))
    assert "1 serving run, and no" in page_text(client.get(PAGE))
    found = page_text(client.get("/search?q=MI325X"))
    assert found.index("Otter-3.1-8B") < found.index("upstart")


def test_kernel_and_serving_runs_share_a_device_and_a_mixed_fleet_has_none(client):
    [kernel] = kernels.publish(kernels.result())
    names = (kernel.hardware.name, "NVIDIA L4 (x2), NVIDIA L40S")
    publish(*(served(topology=topology(name)) for name in names))
    assert listed(client) == {kernel.hardware.slug: (1, 1)}
    assert list(differences()) == []


def test_only_standing_runs_list_it_and_a_withdrawal_takes_its_page(client, run):
    runs = ServingRun.objects.all()
    corrections.retract(runs, **WHO)
    assert (listed(client), client.get(PAGE).status_code) == ({}, 200)
    corrections.reinstate(runs, **WHO)
    assert listed(client) == {"amd-instinct-mi325x": (0, 1)}
    corrections.withdraw(runs, **WHO)
    assert (listed(client), client.get(PAGE).status_code) == ({}, 404)
    assert list(differences()) == []


def test_an_upgrade_adds_it(client, run):
    ServingGroup.objects.update(hardware=None, accelerator_count=None)
    Hardware.objects.all().delete()
    with writing():
        refresh_everything()
    assert listed(client) == {"amd-instinct-mi325x": (0, 1)}
    assert ServingGroup.objects.get().accelerator_count == 8


def test_an_export_restores_it_beside_its_runner_and_omits_a_withdrawn_one(client, tmp_path):
    def build(client):
        Runner.objects.create(operator="Lab", host="a", hardware=hardware_for_runner("Acme Z9"))
        _, secret = publish(*(served(topology=topology(name)) for name in ("Acme Z9", "Zebra 1")))
        corrections.withdraw(ServingRun.objects.filter(id=secret.id), **WHO)

    export_and_forget(client, path := tmp_path / "site.jsonl.zst", build)
    assert b"zebra" not in zstd.decompress(path.read_bytes()).lower()
    call_command("ingest", str(path), "--restore", verbosity=0)
    assert listed(client) == {"acme-z9": (0, 1)}
    assert Runner.objects.get().hardware.slug == "acme-z9"
    assert list(differences()) == []
