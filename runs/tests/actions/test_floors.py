import json
from io import StringIO
from unittest import mock

import pytest
from django.core.management import call_command
from django.template import Context, Template

from runs.actions.floors import set_work
from runs.actions.ingest import ingest
from runs.actions.publish import forecast, plan
from runs.actions.verify import differences
from runs.importers.options import ReadOptions
from runs.importers.reading import read_bundle
from runs.models import ComparisonGroup, Operation, Run
from runs.policy.plausibility import Physics
from runs.tests import samples as s
from runs.tests.actions.test_export import export_and_forget, public_view
from runs.tests.admin.curating import act

pytestmark = pytest.mark.django_db
GEMM = s.operation("mm", **s.signature("a[m,k]fp16 b[n,k]fp16 -> c[m,n]fp16"))
LAYER = s.operation("layer", **s.signature("x[t,h]fp16 -> y[t,h]fp16", "moe"))


def gemm(name="plain", ns=100_000):
    """Its floor on a B200 is 60 µs."""
    case = s.case(op=GEMM, axes={"m": 5000, "n": 5000, "k": 2700}, tensors={})
    return s.result(name, ns, op=GEMM, workload=case)


def test_a_run_and_its_group_carry_the_floor(client):
    slow, fast = s.publish(gemm("slow", 120_000), gemm("fast", 100_000))
    floor = client.get(f"/api/v1/runs/{slow.hex}").json()["floor"]
    assert (floor["bytes"], floor["flops"]) == (104_000_000, 135_000_000_000)
    assert (floor["boundBy"], floor["share"], floor["achievedTflops"]) == ("compute", 0.5, 1125)
    group = client.get(f"/api/v1/groups/{fast.group.hex}").json()
    assert [run["shareOfLimit"] for run in group["runs"]] == [0.6, 0.5]
    assert group["group"]["leaderShareOfLimit"] == 0.6
    partial = Template('{% include "floors/_limit.html" %}').render(Context({"limit": slow.limit}))
    text = " ".join(partial.split())
    assert "1,125.0 TFLOP/s: <strong>50% of the limit</strong>, bound by arithmetic." in text
    assert "104.0 MB at 8,000 GB/s takes 13.0 µs" in text
    assert "a 5000×2700 fp16 + b 5000×2700 fp16 + c 5000×5000 fp16" in text
    assert list(differences()) == []


def test_a_late_operation_holds_a_run_as_the_forecast_says(tmp_path):
    (run,) = s.publish(gemm(ns=20_000)[1:])
    assert (run.rank, run.limit) == (1, None)
    (tmp_path / "op.json").write_text(json.dumps(gemm(ns=21_000)))
    with read_bundle([tmp_path / "op.json"]) as bundle:
        foreseen = forecast(plan(bundle))
    assert (foreseen["held"], foreseen["leaderChanges"], foreseen["leaders"][0]["to"]) == (
        1,
        1,
        None,
    )
    ingest([tmp_path / "op.json"], actor="tests")
    assert Run.objects.filter(held=True).count() == 2
    assert s.fresh(run).group.leader_share is None
    assert list(differences()) == []


@pytest.mark.parametrize(
    ("table", "suspect", "codes", "held"),
    [
        (
            "implementation,n,value,unit\nhonest,60000000,700,GB/s\nfrom_l2,60000000,3529,GB/s\n",
            "from_l2",
            {"stated_bandwidth"},
            False,
        ),
        (
            "operation,implementation,m,n,k,dtype,median_ms,gflops\n"
            "gemm,wrong_unit,1024,1024,1024,fp32,0.000153,14035840\n"
            "gemm,honest,1024,1024,1024,fp32,0.15,14317\n",
            "wrong_unit",
            {"above_bandwidth", "above_compute", "stated_flops"},
            True,
        ),
    ],
)
def test_a_tables_impossible_figures(tmp_path, table, suspect, codes, held):
    (path := tmp_path / "results.csv").write_text(table)
    facts = {"gpu": "L40S", "observed_at": "2026-03-01", "operation": "copy"}
    assert ingest([path], actor="tests", options=ReadOptions(facts=facts)).errors == []
    runs = {run.implementation_name: run for run in Run.objects.all()}
    assert ({flag.code for flag in runs[suspect].flags.all()}, runs[suspect].held) == (codes, held)
    assert runs["honest"].flag_count == 0


def test_a_curator_states_an_operations_work_and_takes_it_back(admin_client):
    case = s.case(op=LAYER, axes={"t": 1000, "h": 4000}, tensors={})
    (run,) = s.publish(s.result(ns=40_000, op=LAYER, workload=case))

    def state(size, flops=""):
        fields = {"bytes_expression": size, "flops_expression": flops, "reason": "From the paper"}
        return s.page_text(act(admin_client, "set_bytes_and_arithmetic", [run.operation], **fields))

    assert run.limit is None
    assert "no axis rows. Its axes: h, t." in state("rows * h")
    assert "may hold only integers" in state("t.h")
    assert "No workload would get a floor" in state("t - h")
    assert Operation.objects.get().bytes_expression == ""
    state("10 * h * h")
    assert s.fresh(run).limit.share == 0.5
    assert "Nothing needed changing" in state("10 * h * h")
    state("", "20 * t * h * h")
    assert (s.fresh(run).held, s.fresh(run).limit.floor.bytes) == (True, 16_000_000)
    assert list(differences()) == []
    state("")
    assert (s.fresh(run).rank, s.fresh(run).limit) == (1, None)


def test_floors_survive_an_export(client, tmp_path):
    def build(client):
        named = s.operation("mm-mxfp4", **GEMM["spec"])
        case = s.case(op=LAYER, axes={"t": 1000, "h": 4000}, tensors={})
        layer, _ = s.publish(s.result(ns=40_000, op=LAYER, workload=case), [named, *gemm()[1:]])
        work = {"bytes_expression": "10 * h * h", "flops_expression": ""}
        set_work(layer.operation, **work, actor="curator", reason="From the paper")

    before = export_and_forget(client, tmp_path / "site", build)
    call_command("ingest", tmp_path / "site", "--restore", stdout=StringIO(), stderr=StringIO())
    assert public_view(client) == before
    assert sorted(run.limit.share for run in Run.objects.all()) == [0.15, 0.5]


def test_a_contested_groups_floor_follows_its_verdict_directly(client):
    fast, _ = s.publish(gemm("fast", 100_000), gemm("slow", 120_000))
    text = s.page_text(client.get(fast.group.get_absolute_url()))
    assert "the spread is unknown. 1,350.0 TFLOP/s: 60% of the limit" in text


def test_publishing_works_out_a_floor_once():
    with mock.patch.object(Physics, "of", wraps=Physics.of) as physics_of:
        s.publish(gemm("slow", 120_000), gemm("fast", 100_000))
    assert physics_of.call_count == 1


@pytest.mark.parametrize("facts", [{}, {"unheard_of": 1}, {"nanoseconds": 1, "bound_by": "memory"}])
def test_verify_names_a_damaged_floor(facts):
    s.publish(gemm())
    ComparisonGroup.objects.update(floor_facts=facts)
    assert "floor_facts is" in next(differences())
