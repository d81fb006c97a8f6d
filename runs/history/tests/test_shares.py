"""Cases that go missing, are renamed, are dropped, or belong to another job."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.actions import corrections
from runs.history.tests.jobs import Job, assert_verified, sha, steps, timings
from runs.models import Artifact, Implementation, Rename, Run, Series
from runs.tests.credentials import traced
from runs.tests.importers.helpers import json_lines
from runs.tests.samples import page_text

DAY = 24
WHY = {"actor": "curator", "reason": "A test."}


def verdicts(report):
    return {case["operation"].lower(): case["verdict"] for case in report["cases"]}


def ranked():
    return sorted(Run.objects.eligible().values_list("benchmark", flat=True))


def test_only_a_jobs_own_share_can_be_missing(job):
    norms, others = {"copy": 5, "norm": 10, "scan": 20}, {"copy": 5, "gelu": 30, "topk": 40}
    for share in (norms, others):
        job.publish(0, timings(share))
    assert job.report(timings(norms))["summary"] == "Against main: 3 unchanged."
    assert job.report(timings(norms | others))["verdict"] == "passed"
    fewer = timings({"copy": 5, "norm": 10})
    report = job.report(fewer)
    assert (report["verdict"], verdicts(report)["scan"]) == ("missing", "missing")
    assert (len(report["cases"]), "--allow-missing" in report["notes"][-1]) == (3, True)
    assert job.report(fewer, allow_missing="true")["verdict"] == "passed"
    job.publish(1, fewer)
    assert job.report(fewer)["verdict"] == "passed"


def test_a_case_that_gains_a_check_keeps_its_history(job):
    job.replay([timings(100)] * 2)
    checked = timings(150, correct="yes")
    report = job.report(checked)
    assert (report["verdict"], len(report["cases"])) == ("slower", 1)
    assert "correctness check" in report["notes"][0]
    job.publish(2, checked)
    assert Series.objects.public().get().recent == [100_000, 100_000, 150_000]
    assert Run.objects.eligible().get().value == 150_000


def test_a_build_with_the_former_name_is_judged_by_the_joined_series(job):
    job.publish(0, timings({"rms_norm": 100}))
    job.publish(1, timings({"rmsnorm": 50}))
    job.publish(2, timings({"rmsnorm": 50}))
    [case] = job.report(timings({"rms_norm": 100}))["cases"]
    assert (case["before"], case["verdict"]) == (50_000, "slower")
    job.publish(-1, timings({"rms_norm": 101}))
    assert Series.objects.public().get().recent == [101_000, 100_000, 50_000, 50_000]
    assert_verified()


def test_two_names_that_one_commit_measures_are_no_rename(job):
    job.publish(0, timings({"rms_norm": 100}))
    assert "likely rename" in job.publish(1, timings({"rmsnorm": 150}))["warnings"][0]
    job.publish(1, timings({"rms_norm": 100}))
    assert (Rename.objects.count(), ranked()) == (0, ["rms_norm", "rmsnorm"])
    assert_verified()


def test_another_jobs_kernel_with_a_like_name_is_not_joined(job):
    job.publish(0, timings({"norm": 100, "scan": 10}))
    assert verdicts(job.report(timings({"norm_fused": 300}))) == {"norm fused": "new"}
    job.publish(1, timings({"norm_fused": 300}))
    assert not Rename.objects.exists()


@pytest.mark.parametrize("name", ["rmsnorm", "rms_norm_forward"])
@pytest.mark.parametrize("shared", [{}, {"copy": 5}])
def test_a_rename_in_one_job_of_several_is_judged_alike_everywhere(job, client, name, shared):
    ours, theirs = shared | {"rms_norm": 100}, timings(shared | {"gelu": 300, "topk": 9})
    job.publish(0, timings(ours))
    job.publish(0, theirs)
    assert job.report(theirs)["verdict"] == "passed"
    renamed = timings(shared | {name: 150})
    assert job.report(renamed)["summary"].startswith("Against main: 1 slower")
    job.publish(1, renamed)
    job.publish(1, theirs)
    assert steps() == [(sha(0), sha(1), True, False)]
    compared = client.get(f"/api/v1/projects/acme/compare/{sha(0)}...main").json()
    assert (compared["verdict"], "missing" in compared["summary"]) == ("slower", False)


def test_a_name_that_comes_back_takes_over_again(job, client):
    for number, name in enumerate(["rope", "rope", "rope_v2", "rope"]):
        job.publish(number, timings({name: 100 + number}))
    series = Series.objects.public().get()
    assert (series.operation_name, len(series.recent), ranked()) == ("RoPE", 4, ["rope"])
    compared = client.get(f"/api/v1/projects/acme/compare/{sha(0)}...{sha(1)}")
    assert "rename (" not in compared.text
    assert_verified()


@pytest.mark.parametrize("secret_at", [0, 1])
def test_a_withdrawn_name_does_not_stay_in_a_joined_series(job, client, secret_at):
    for number in range(2):
        job.publish(number, timings({"rope_secret" if number == secret_at else "rope": 100}))
    assert Rename.objects.exists()
    corrections.withdraw(Run.objects.filter(benchmark="rope_secret"), **WHY)
    for path in ("/projects/acme/history", Series.objects.public().get().get_absolute_url()):
        assert "secret" not in page_text(client.get(path)).lower()
    assert_verified()


def test_a_deleted_kernel_stops_ranking_after_three_uploads_and_two_weeks(job, client):
    job.publish(0, timings({"kept": 10, "deleted": 5}))
    job.publish(0, timings({"seldom": 7}))
    for number in (1, 2, 13 * DAY):
        job.publish(number, timings({"kept": 10}))
    assert ranked() == ["deleted", "kept", "seldom"]
    job.publish(14 * DAY, timings({"kept": 10}))
    assert ranked() == ["kept", "seldom"]
    page = client.get(Run.objects.get(benchmark="deleted").get_absolute_url())
    assert "The project no longer measures this case." in page_text(page)
    listed = client.get("/api/v1/projects/acme/history").json()["series"]
    assert [each["dropped"] for each in listed] == [False, False, True]
    assert_verified()

    newest = Run.objects.filter(point__commit__sha=sha(14 * DAY))
    corrections.retract(newest, **WHY)
    assert "deleted" in ranked()
    corrections.reinstate(newest, **WHY)
    job.publish(15 * DAY, timings({"kept": 10, "deleted": 5}))
    assert ranked() == ["deleted", "kept", "seldom"]
    assert_verified()


def test_two_uploads_are_too_few_however_long_it_took(job):
    job.publish(0, timings({"kept": 10, "deleted": 5}))
    for number in (20 * DAY, 40 * DAY):
        job.publish(number, timings({"kept": 10}))
    assert ranked() == ["deleted", "kept"]


def test_a_withdrawn_row_is_left_out_and_the_rest_is_published(job):
    both = timings({"kept": 10, "secret": 5})
    job.publish(0, both)
    corrections.withdraw(Run.objects.filter(benchmark="secret"), **WHY)
    answer = job.publish(1, both)
    assert (answer["runs"]["new"], answer["skipped"][0]["count"]) == (1, 1)
    assert answer["warnings"] == [
        "Left out (1), since a curator withdrew their code or log: 0.txt:3."
    ]
    assert (ranked(), Implementation.objects.hidden().count()) == (["kept"], 1)
    assert_verified()


def test_a_withdrawn_source_does_not_come_back_with_a_later_commit(job):
    job.publish(0, json_lines(traced("first log")))
    corrections.withdraw(Run.objects.all(), **WHY)
    stored = Artifact.objects.count()
    answer = job.publish(1, json_lines(traced("second log")), status=200)
    assert (answer["runs"]["new"], Artifact.objects.count()) == (0, stored)
    assert not Artifact.objects.public().exists()


def test_an_old_baseline_is_pointed_out(job):
    job.publish(0, timings(100))
    assert (
        f"The baseline is old for 1 case: it goes back to {sha(0)[:7]}"
        in job.report(timings(100))["notes"][-1]
    )
    job.publish(1, timings(100), committed_at="")
    assert "baseline is old" not in json.dumps(job.report(timings(100)))


def test_a_report_needs_no_token_unless_the_site_is_private(job, client, settings):
    def report(slug="acme", **headers):
        file = SimpleUploadedFile("times.csv", timings(200).encode())
        return client.post(f"/api/v1/projects/{slug}/report", {"file": file}, headers=headers)

    job.publish(0, timings(100))
    settings.RATES = settings.RATES | {"checks": 1}
    assert report().json()["verdict"] == "slower"
    assert (report().status_code, report("nobody").status_code) == (429, 404)
    assert report(Authorization=f"Bearer {Job('rival').token}").status_code == 429
    settings.PRIVATE = True
    assert report().status_code == 401
    assert report(Authorization=f"Bearer {job.token}").status_code == 200


def test_a_report_fits_a_comment_and_a_comparison_is_paged(job, client):
    def rows(slowdown):
        operation, code = "*é" * 90, "[" * 150
        lines = (
            f"op {operation} {n // 8},{code},{n % 8 + 1},{100 + slowdown * (n % 2)},B200"
            for n in range(400)
        )
        return "\n".join(["operation,implementation,N,time_us,gpu", *lines])

    job.publish(0, rows(0))
    markdown = job.report(rows(50))["markdown"]
    assert 20_000 < len(markdown.encode()) < 60_000
    assert markdown.startswith(
        "**Against main: 200 slower, 200 unchanged.**\n\nMeasured on NVIDIA B200."
    )
    shown = markdown.count("| **slower** |")
    assert f"Not shown: {200 - shown} cases of other operations" in markdown
    job.publish(1, rows(50))
    path = f"/projects/acme/compare/{sha(0)}...main"
    assert "Cases 101 to 200 of 400" in page_text(client.get(path, {"page": 2}))
    assert client.get(path).text.count('<td class="name">') == 100


def test_a_mistyped_commit_is_shown_beside_what_was_typed(job, client):
    job.publish(0, timings(100))
    page = client.get("/projects/acme/compare", {"from": "mian", "to": "main"})
    assert "From: acme has published no commit or branch called" in page_text(page, 404)
    assert 'value="mian" required aria-invalid="true"' in page.text
