"""Pages count and list only the runs that stand."""

import re

import pytest

from runs.actions import corrections, imports
from runs.models import Import, Run, ServingRun
from runs.serving.tests import samples
from runs.tests import samples as s
from runs.tests.admin.curating import work
from runs.tests.importers import tool_files as tools

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Wrong"}


def test_a_corrected_device_leaves_every_list_and_its_runs_count_once(client):
    facts = tools.FACTS | {"gpu": "H20", "project": "Quick"}
    tools.publish("N,Triton,Torch\n1.0,0.5,0.7\n2.0,0.6,0.8\n4.0,0.7,0.9\n", facts=facts)
    options = {"facts": facts | {"gpu": "H200"}}
    fix = imports.correct_facts(Import.objects.get(), actor="curator", options=options)
    work()
    fix.refresh_from_db()
    imports.approve(fix, actor="curator")
    work()
    assert Run.objects.count() == 12
    devices = client.get("/api/v1/hardware").json()["hardware"]
    assert [(each["name"], each["runCount"]) for each in devices] == [("NVIDIA H200", 6)]
    assert "6 runs on 1 device" in s.page_text(client.get("/"))
    for url in ("/gpus", "/projects/quick"):
        assert set(re.findall("NVIDIA (H200?)", client.get(url).text)) == {"H200"}
    assert "0 runs" in s.page_text(client.get("/gpus/nvidia-h20"))


def test_a_site_whose_every_run_is_retracted_lists_nothing(client):
    tools.publish(tools.DEFINITION, tools.SOLUTION, tools.TRACE)
    samples.publish(samples.served())
    for model in (Run, ServingRun):
        corrections.retract(model.objects.all(), **WHO)
    for name in ("hardware", "projects", "operations", "sources", "models", "suites"):
        assert client.get(f"/api/v1/{name}").json()[name] == []
    assert " run on " not in s.page_text(client.get("/"))
    assert client.get("/serving").context["group_count"] == 0
    run = Run.objects.with_setup().get()
    for row in (run, run.operation, run.project, run.hardware, run.source):
        assert client.get(row.get_absolute_url()).status_code == 200
    assert "Its runs were retracted" in s.page_text(client.get(run.operation.get_absolute_url()))


def test_a_problem_that_nobody_ran_is_listed_but_counts_as_no_result(client):
    tools.publish(tools.DEFINITION)
    s.publish(s.result())
    assert len(client.get("/api/v1/operations").json()["operations"]) == 2
    assert "1 run on 1 device, with 1 operation and" in s.page_text(client.get("/"))
    assert client.get("/api/v1/models").json()["models"] == []
    assert client.get("/models/tiny-1-5b").status_code == 200


@pytest.mark.parametrize("form", ["csv", "md"])
def test_a_comparison_of_no_runs_is_an_empty_table(client, form):
    assert client.get(f"/compare?format={form}").status_code == 200
