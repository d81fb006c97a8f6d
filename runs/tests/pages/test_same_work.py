"""`sameWork`, through the real importers, the API and the web's check."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.actions import listing
from runs.actions.corrections import retract, withdraw
from runs.history.tests.jobs import Job
from runs.models import Project, Run
from runs.queries.same_work import MOST_SHOWN
from runs.tests import measurements as m
from runs.tests import samples as s
from runs.tests.importers import tool_files

pytestmark = pytest.mark.django_db
RMSNORM = s.operation(
    "025-rmsnorm-h4096",
    **s.signature("x[batch_size,4096]bf16 w[4096]bf16 -> y[batch_size,4096]bf16", "normalization"),
)
HEADER = "operation,implementation,batch,seq,hidden,dtype,time_us\n"
TABLE = f"{HEADER}rmsnorm,mine,4,2201,4096,bf16,30\nrmsnorm,other,4,2201,4096,bf16,35\n"


def listed(name="library", ns=47_300, rows=8804, **more):
    workload = s.case(op=RMSNORM, axes={"batch_size": rows}, tensors={})
    return s.result(name, ns, op=RMSNORM, workload=workload, **more)


def send(client, content, path="/api/v1/check", gpu="B200"):
    file = SimpleUploadedFile("results", content.encode())
    return client.post(path, {"file": file, "gpu": gpu, "observed_at": "2026-08-01"})


def checked(client, content=TABLE, **options):
    return send(client, content, **options).json()["runs"][0]["sameWork"]


def beside(client, run):
    return client.get(f"/api/v1/runs/{run.hex}").json()["sameWork"]


def test_a_table_finds_the_best_run_of_its_case_on_its_device(client):
    best, *_ = s.publish(listed(), listed("slow", 60_000), listed(ns=30_000, rows=4402))
    [found] = checked(client)
    assert (found["run"], found["value"], found["unit"]) == (best.digest, 47_300, "ns")
    assert found["url"] == f"http://testserver{best.get_absolute_url()}"
    assert "metric: mean latency" in found["differs"]
    assert checked(client, gpu="H100") == []
    assert checked(client, TABLE.replace("bf16", "fp16")) == []


def test_a_listed_batch_of_sequences_counts_as_rows(client):
    tool_files.publish(TABLE, facts={"gpu": "B200", "observed_at": "2026-08-01"})
    [run] = s.publish(listed())
    assert [found["value"] for found in beside(client, run)] == [30_000]


def test_the_web_check_tells_it_once_for_a_case(client):
    s.publish(listed("<b>library</b>"))
    text = s.page_text(send(client, TABLE, "/submit"))
    assert "measured another way" in text
    assert text.count("47.3 µs by <b>library</b>") == 1


def test_only_listed_ranked_runs_speak(client):
    held, best, second, third = s.publish(
        listed("held", 50), listed(), listed("second", 50_000), listed("third", 60_000)
    )
    assert held.held
    assert checked(client)[0]["run"] == best.digest
    retract(Run.objects.filter(id=best.id), actor="curator", reason="Wrong clocks")
    assert checked(client)[0]["run"] == second.digest
    withdraw(Run.objects.filter(id__in=[second.id, third.id]), actor="curator", reason="Embargo")
    assert checked(client) == []


def test_a_self_published_run_speaks_once_its_project_is_listed(client):
    [reviewed] = s.publish(listed())
    Job("upstart").publish(1, "\n".join(map(json.dumps, listed("upstart", 40_000, day=2))))
    assert [found["run"] for found in checked(client)] == [reviewed.digest]
    listing.list_projects(Project.objects.filter(slug="upstart"), actor="curator", reason="Seen")
    assert [(each["value"], each["selfPublished"]) for each in checked(client)] == [(40_000, True)]


def test_a_run_sees_other_groups_and_not_its_own(client):
    two_devices = s.environment()
    two_devices["spec"]["hardware"]["count"] = 2
    own, other, failed, _ = s.publish(
        listed(),
        listed(method=s.protocol(timer="wall_clock")),
        listed("broken", None, status="compile_error"),
        listed(env=two_devices),
    )
    for run in (own, failed):
        [found] = beside(client, run)
        assert (found["run"], found["differs"]) == (other.digest, ["protocol: timer wall_clock"])


def test_a_suites_mean_stands_only_beside_the_same_cases(client):
    suite, again, _, case = s.publish(
        s.result(workload=s.suite([8])),
        s.result(workload=s.suite([8]), method=s.protocol("2")),
        s.result(workload=s.suite([8, 16])),
        s.result(workload=s.case(8)),
    )
    assert [found["run"] for found in beside(client, suite)] == [again.digest]
    assert beside(client, case) == []


def test_runs_of_a_workload_that_is_not_held_still_meet(client):
    both = [s.result(method=s.protocol(version))[-3:] for version in "12"]
    assert s.ingest_json([manifest for each in both for manifest in each]).errors == []
    first, second = Run.objects.all()
    assert [found["run"] for found in beside(client, first)] == [second.digest]


@pytest.mark.parametrize("name", ["softmax_rows", "mystery"])
def test_measurements_with_other_software_or_tolerance_meet(client, name):
    definition = m.DEFINITION | {"name": name}
    assert s.ingest_json(m.measurement(definition=definition)).errors == []

    def differences(content):
        return [found["differs"] for found in checked(client, json.dumps(content))]

    threads = m.CPU | {"software": {"torch": "2.14.0", "threads": "8"}}
    assert differences(m.measurement(definition=definition, device=threads)) == [
        ["environment: pytorch 2.13.0, threads 2"]
    ]
    tolerant = m.measurement(definition=definition)
    tolerant["cases"][0]["limits"] = [0.1]
    assert differences(tolerant) == [["correctness check: comparator error_norm_0_0001"]]
    assert differences(m.measurement(definition=definition, axes={"rows": 128})) == []
    assert differences(m.measurement(definition=definition, reference="run = abs\n")) == []


def test_a_built_in_problem_meets_the_catalog(client):
    [run] = s.publish(listed())
    matrix = {"shape": ["rows", "hidden"], "dtype": "bfloat16"}
    definition = {
        "name": "rmsnorm",
        "op_type": "rmsnorm",
        "axes": {"rows": {"type": "var"}, "hidden": {"type": "var"}},
        "inputs": {"x": matrix, "weight": matrix | {"shape": ["hidden"]}},
        "outputs": {"y": matrix},
    }
    content = m.measurement(
        definition=definition, axes={"rows": 8804, "hidden": 4096}, device=m.GPU
    )
    assert [found["run"] for found in checked(client, json.dumps(content))] == [run.digest]
    assert s.ingest_json(content).errors == []
    assert [found["value"] for found in beside(client, run)] == [50_000]


def test_many_groups_are_cut_to_the_newest_in_no_more_queries(
    client, django_assert_max_num_queries
):
    days = range(1, MOST_SHOWN + 3)
    runs = s.publish(
        *(listed(ns=50_000 + day, method=s.protocol(str(day)), day=day) for day in days)
    )
    with django_assert_max_num_queries(MOST_SHOWN):
        found = beside(client, runs[0])
    assert [each["run"] for each in found] == [run.digest for run in runs[:1:-1]]


def test_a_check_gives_the_floor_of_a_new_group(client):
    floor = send(client, TABLE).json()["runs"][0]["floor"]
    moved = (2 * 8804 * 4096 + 4096) * 2
    assert (floor["bytes"], floor["share"]) == (moved, floor["nanoseconds"] / 30_000)
    text = s.page_text(send(client, TABLE, "/submit"))
    assert "The floor is 18.0 µs" in text
    assert "60% of the limit" in text


def test_the_pages_of_a_run_its_group_and_its_operation_show_it(client):
    tool_files.publish(TABLE, facts={"gpu": "B200", "observed_at": "2026-08-01"})
    run, other_case = s.publish(listed(), listed(rows=64))
    for row in (run, run.group, run.operation):
        text = s.page_text(client.get(row.get_absolute_url()))
        section = text.partition("The same work elsewhere")[2]
        assert "This is no ranking" in section
        assert ("30.0 µs" in section, "35.0 µs" in section) == (True, False)
    assert "same work elsewhere" not in s.page_text(client.get(other_case.get_absolute_url()))


def test_a_group_of_the_same_workload_is_shown_once(client):
    run, *_ = s.publish(
        listed(),
        listed(ns=51_000, method=s.protocol("2")),
        listed(ns=92_000, env=s.environment("NVIDIA H100", "sm_90")),
    )
    text = s.page_text(client.get(run.get_absolute_url()))
    same_device, _, others = text.partition("Other groups of this workload")
    assert ("51.0 µs" in same_device, "92.0 µs" in same_device) == (True, False)
    assert ("51.0 µs" in others, "92.0 µs" in others) == (False, True)


def test_an_operation_that_arrives_late_finds_its_work(client):
    tool_files.publish(TABLE, facts={"gpu": "B200", "observed_at": "2026-08-01"})
    rest = [manifest for manifest in listed() if manifest != RMSNORM]
    assert s.ingest_json([s.project(), *rest]).errors == []
    run = Run.objects.get(value=47_300)
    assert beside(client, run) == []
    assert s.ingest_json([RMSNORM]).errors == []
    assert [found["value"] for found in beside(client, run)] == [30_000]
