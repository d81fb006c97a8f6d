import pytest

from runs.actions.corrections import retract, withdraw
from runs.actions.editorial import edit
from runs.actions.merging import merge_projects
from runs.models import Operation, Project, Run
from runs.tests import samples as s
from runs.tests.catalog.crawling import crawl

pytestmark = pytest.mark.django_db
WHY = {"actor": "tests", "reason": "For a test"}


def by(project, ns, rows=8, **more):
    """A result whose project is inferred from its repository."""
    repository = {"repository": f"https://example.org/{project}"}
    implementation = s.implementation(f"{project}-{ns}", more.get("op"), projectRevision=repository)
    return s.result(ns=ns, impl=implementation, workload=s.case(rows, more.get("op")), **more)


def publish(*results):
    assert s.ingest_json([manifest for each in results for manifest in each]).errors == []
    return [Run.objects.with_setup().get(manifest=s.digest(each[-1])) for each in results]


def wins(client):
    return {row.project.slug: row.wins for row in client.get("/projects").context["page"].rows}


def test_a_win_needs_a_rival_from_another_project(client):
    won, *_ = publish(
        *(by("ash", 1000), by("birch", 2000)),
        by("ash", 1000, rows=1),
        *(by("ash", 1000, rows=2), by("ash", 2000, rows=2)),
        *(by("ash", 1000, rows=3), by("birch", 1000, rows=3)),
    )
    assert wins(client) == {"ash": 1, "birch": 0}
    assert [win.group for win in client.get("/projects/ash").context["page"].rows] == [won.group]
    publish(by("cedar", 900, day=2))
    assert wins(client) == {"ash": 0, "birch": 0, "cedar": 1}
    retract(Run.objects.filter(project__slug="cedar"), **WHY)
    assert wins(client) == {"ash": 1, "birch": 0}
    merge_projects(Project.objects.filter(slug="birch"), into=won.project, **WHY)
    assert wins(client) == {"ash": 0}
    assert client.get("/projects/birch?after=1").url == "/projects/ash?after=1"


def test_gpu_and_model_pages_name_the_leader_of_the_largest_group(client):
    op, unmeasured = s.operation(), s.operation("unmeasured")
    _, best, _ = publish(by("ash", 500, 1, op=op), by("birch", 3000, op=op), by("ash", 4000, op=op))
    s.ingest_json([unmeasured])
    for row in (best.operation, Operation.objects.get(slug="unmeasured")):
        row.tags.get_or_create(tag="model:Acme/7B?")
    gpu = s.page_text(client.get("/gpus/nvidia-b200"))
    assert "3 runs, ranked in 2 groups of 1 operation." in gpu
    model = s.page_text(client.get("/models/Acme/7B%3F"))
    assert "No ranked result on NVIDIA B200" in model
    assert "3.00 µs best of 2 birch-3000" in gpu
    assert "3.00 µs best of 2" in model
    assert 'href="/models/Acme/7B%3F"' in client.get("/models").text
    assert client.get("/gpus/B200").url == "/gpus/nvidia-b200"


def test_coverage_fills_in_when_the_workload_arrives_late(client):
    op, *others, workload, protocol, environment, run = s.result()
    s.ingest_json([op, *others, protocol, environment, run])
    assert "1 run. Follow its records" in s.page_text(client.get("/gpus/nvidia-b200"))
    s.ingest_json([workload])
    assert "1 group of 1 operation" in s.page_text(client.get("/gpus/nvidia-b200"))


def test_old_slugs_redirect_and_unknown_ones_are_not_found(client):
    (run,) = s.publish(s.result())
    for row in (run.operation, run.project):
        old = row.get_absolute_url()
        edit(row, {"slug": "renamed"}, **WHY)
        assert client.get(old).url == old.rpartition("/")[0] + "/renamed"
    for section in ("operations", "implementations", "projects", "gpus", "models", "sources"):
        assert client.get(f"/{section}/nothing").status_code == 404


def test_a_withdrawn_run_appears_nowhere(client):
    alone = s.implementation("secret-alone")
    alone["metadata"]["name"] = "secret-alone"
    _, *gone = s.publish(
        s.result("kept", 3000),
        s.result("secret-leader", 1000, day=2),
        s.result(impl=alone, workload=s.case(777)),
    )
    withdraw(Run.objects.filter(id__in=[run.id for run in gone]), **WHY)
    assert client.get(gone[1].group.get_absolute_url()).status_code == 404
    assert client.get(gone[1].implementation.get_absolute_url()).status_code == 404
    secrets = ("secret-", "rows=777", gone[0].hex, gone[1].hex)
    result = crawl(client, ["/"], per_kind=3, forbidden=secrets)
    assert result.problems == []


def test_an_empty_index_has_no_broken_link(client):
    assert crawl(client, ["/"], per_kind=1).problems == []


@pytest.mark.parametrize("change", ["publish", "retract"])
def test_paging_a_device_across_a_write_repeats_and_refuses_nothing(client, change):
    def measured(name, value=1000):
        return s.result(f"{name}-{value}", value, op=s.operation(name))

    runs = s.publish(*(measured(name) for name in "abcd"))
    url, seen, cursor = "/api/v1/hardware/nvidia-b200", [], ""
    while cursor is not None:
        response = client.get(url, {"limit": 1, "cursor": cursor})
        assert response.status_code == 200
        (row,), cursor = response.json()["coverage"], response.json()["nextCursor"]
        seen.append(name := row["operation"]["slug"])
        if change == "publish":
            s.publish(measured(name, 500))
        else:
            retract(Run.objects.filter(operation__slug=name), actor="t", reason="Wrong")
    assert sorted(seen) == sorted(run.operation.slug for run in runs)
