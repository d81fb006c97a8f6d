"""A withdrawn measurement stays out, however its file comes again. Others still get in."""

import json

import pytest
from django.db import transaction

from runs.actions import corrections
from runs.actions.ingest import ingest
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.history.tests.jobs import Job, sha, timings
from runs.importers.options import ReadOptions
from runs.importers.reading import Input
from runs.models import Hardware, Operation, Run, Series, ServingRun, Source
from runs.serving.tests.samples import VLLM
from runs.tests import samples as s
from runs.tests.admin import curating

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Under embargo"}
FACTS = {"gpu": "B200", "observed_at": "2026-03-01", "operation": "norm", "implementation": "mine"}
SWEEP = {256: 12.5, 512: 20.1, 1024: 37.4, 2048: 71.9}
OTHER_FACTS = [
    {"observed_at": "2026-04-02"},
    {"gpu": "H100"},
    {"implementation": "renamed"},
    {"operation": "renamed"},
    {"project": "another", "version": "2"},
    {"observed_at": "2026-04-02", "gpu": "H100", "implementation": "a", "operation": "b"},
]


def sweep(times, unit="us"):
    return f"N,time_{unit}\n" + "".join(f"{n},{time}\n" for n, time in times.items())


@pytest.fixture
def bring(tmp_path):
    def bring(text, name="results.csv", base=FACTS, **facts):
        (path := tmp_path / name).write_bytes(text.encode())
        options = ReadOptions(facts=base | facts)
        report = ingest([path], actor="tests", options=options, accepts=lambda report: True)
        assert report.errors == []
        return report

    return bring


@pytest.fixture(params=["live", "restored"])
def site(request, tmp_path):
    """Runs a function that fills the site. Then the site may be one restored from its export."""

    def prepare(fill):
        if request.param == "live":
            return fill()
        path = tmp_path / "export.jsonl.zst"
        with transaction.atomic(), path.open("wb") as stream:
            fill()
            export_to(stream)
            transaction.set_rollback(True)
        assert restore([Input(path, path.name)], actor="tests").errors == []
        return None

    return prepare


def withdraw(model=Run, **which):
    assert corrections.withdraw(model.objects.filter(**which), **WHO)


def public_times():
    return sorted(value / 1000 for value in Run.objects.public().values_list("value", flat=True))


@pytest.mark.parametrize("times", [SWEEP, {256: 12.5}], ids=["sweep", "one row"])
def test_other_facts_bring_back_nothing(site, bring, times):
    site(lambda: (bring(sweep(times)), withdraw()))
    for facts in OTHER_FACTS:
        report = bring(sweep(times), **facts)
        assert public_times() == [], facts
    assert report.skipped == {"repeats a measurement that a curator withdrew": len(times)}
    assert "a curator withdrew the same measurement" in report.warnings[-1]
    assert not any(model.objects.public() for model in (Operation, Hardware, Source))
    assert list(differences()) == []


def test_a_file_that_was_saved_again_brings_back_nothing(site, bring):
    site(lambda: (bring(sweep(SWEEP)), withdraw()))
    saved = {
        "windows.csv": "\ufeff" + sweep(SWEEP).replace("\n", "\r\n"),
        "sorted.csv": sweep(dict(reversed(SWEEP.items()))),
        "padded.tsv": sweep({n: f"{us:.3f}" for n, us in SWEEP.items()}).replace(",", "\t"),
        "converted.csv": sweep({n: round(us / 1000, 4) for n, us in SWEEP.items()}, "ms"),
        "other-unit.csv": sweep(SWEEP, "ms"),
        "excerpt.csv": sweep({512: 20.1}),
    }
    for name, text in saved.items():
        bring(text, name, observed_at="2026-04-02")
        assert public_times() == [], name


def test_only_the_withdrawn_row_of_a_longer_file_stays_out(site, bring):
    site(lambda: (bring(sweep(SWEEP)), withdraw(value=20_100)))
    report = bring(sweep(SWEEP | {4096: 140.2}), observed_at="2026-04-02")
    assert report.new["runs"] == 4
    assert set(public_times()) == {12.5, 37.4, 71.9, 140.2}


@pytest.mark.parametrize("implementation", ["mine", "rival"])
def test_a_new_measurement_gets_in_although_one_figure_recurs(site, bring, implementation):
    site(lambda: (bring(sweep(SWEEP)), withdraw()))
    again = {256: 12.5, 512: 20.3, 1024: 37.1, 2048: 72.4}
    bring(sweep(again), observed_at="2026-04-02", implementation=implementation)
    assert public_times() == list(again.values())


def test_other_sizes_figures_and_kernels_get_in(site):
    site(lambda: (s.publish(s.result("a", 6000)), withdraw()))
    s.ingest_json(s.result("a", 6000, day=2))
    assert public_times() == []
    for honest in (
        s.result("a", 6001, day=2),
        s.result("a", 60_000, day=2),
        s.result("a", 6000, workload=s.case(16)),
        s.result("b", 6000),
        s.result("a", 6000, op=s.operation("other")),
    ):
        assert s.ingest_json(honest).new["runs"] == 1


def test_a_kernel_that_tied_with_the_withdrawn_one_gets_in(bring):
    table = "implementation,N,time_us\nsecret,256,12.5\nopen,256,12.5\nopen,512,21\nopen,1024,38\n"
    bring(table)
    withdraw(implementation__name="secret")
    assert bring(table, observed_at="2026-04-02").new["runs"] == 3
    assert not Run.objects.public().filter(implementation__name="secret")


def test_undoing_the_withdrawal_lets_the_file_in_again(bring):
    bring(sweep(SWEEP))
    withdraw()
    corrections.undo_withdrawal(Run.objects.all(), **WHO)
    assert bring(sweep(SWEEP), observed_at="2026-04-02").new["runs"] == 4


def test_a_serving_result_stays_out(site, bring):
    def serve(result, **facts):
        base = {"gpu": "8x H200", "observed_at": "2026-03-01", "implementation": "vllm"}
        return bring(json.dumps(result), "bench.json", base, **facts).new["servingRuns"]

    undated = {name: value for name, value in VLLM.items() if name != "date"}
    site(lambda: (serve(undated), withdraw(ServingRun)))
    for facts in ({}, {"observed_at": "2026-04-02"}, {"gpu": "4x B200", "implementation": "x"}):
        assert serve(undated, **facts) == 0
    assert serve(VLLM | {"model_id": "acme/Other"}) == 0
    assert serve(undated | {"output_throughput": 511.0}) == 1


def test_admin_leaves_it_out(admin_client):
    s.publish(s.result("a", 6000))
    withdraw()
    content = curating.bundle_bytes(s.result("a", 6000, day=2), s.result("b", 7000))
    batch = curating.previewed(admin_client, ("again.json", content))
    page = s.page_text(admin_client.get(curating.page_of(batch)))
    assert "a curator withdrew the same measurement" in page
    curating.decide(admin_client, batch, "publish", **curating.as_shown(admin_client, batch))
    assert public_times() == [7]


def test_a_token_cannot_bring_it_back_at_another_commit(site):
    def fill():
        job = Job()
        job.publish(1, timings({"scale": 9.5, "norm": 20.5}))
        job.publish(2, timings({"scale": 12.5, "norm": 20.1}))
        withdraw(value=12_500)

    site(fill)
    job = Job()
    answer = job.publish(3, timings({"scale": 12.5, "norm": 20.1}))
    assert "a curator withdrew the same measurement" in json.dumps(answer)
    assert public_times() == [9.5, 20.1, 20.1, 20.5]
    job.publish(4, timings({"scale": 12.5, "norm": 20.4}))
    assert public_times() == [9.5, 12.5, 20.1, 20.1, 20.4, 20.5]
    assert list(differences()) == []


def test_a_steady_series_goes_on_after_one_of_its_results_is_withdrawn():
    job = Job()
    job.replay([4.0, 4.0])
    withdraw(id=Run.objects.latest("id").id)
    job.publish(2, 4.0)
    assert public_times() == [4000, 4000]


def test_a_later_commits_failure_is_told_although_an_earlier_one_was_withdrawn():
    job = Job()
    job.publish(1, timings(5.0, status="passed"))
    job.publish(2, timings("", status="failed"))
    withdraw(point__commit__sha=sha(2))
    job.publish(3, timings("", status="failed"))
    assert Series.objects.get().last_failed


def test_another_kernels_lone_row_gets_in_although_a_withdrawn_sweep_had_its_figure(bring):
    bring(sweep(SWEEP))
    withdraw()
    bring(sweep({512: 20.1}), operation="conv", implementation="theirs", gpu="A100")
    assert public_times() == [20.1]


def test_a_restore_refuses_a_damaged_fingerprint(tmp_path):
    path = tmp_path / "export.jsonl.zst"
    with transaction.atomic(), path.open("wb") as stream:
        s.publish(s.result())
        withdraw()
        export_to(stream)
        transaction.set_rollback(True)
    text = zstd.decompress(path.read_bytes()).replace(b'"fingerprint":[[', b'"fingerprint":[[1,')
    path.write_bytes(zstd.compress(text))
    [error] = restore([Input(path, path.name)], actor="tests").errors
    assert "fingerprint" in str(error)
