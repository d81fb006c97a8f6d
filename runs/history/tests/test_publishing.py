import json
import random

import pytest
from django.db import connection

from runs.actions import corrections
from runs.actions.merging import merge_projects
from runs.actions.writing import Refused
from runs.history.actions import maintaining
from runs.history.tests.jobs import Job, assert_verified, sha, steps, table
from runs.models import Commit, Implementation, Import, Project, Record, Run, Series
from runs.tests import samples

WHY = {"actor": "curator", "reason": "A test."}


def ranked():
    return list(Run.objects.eligible().values_list("point__commit__sha", flat=True))


def at(number):
    return Run.objects.filter(point__commit__sha=sha(number))


def test_only_the_newest_on_the_default_branch_ranks(job):
    job.replay([1.0, 1.0, 1.3])
    job.publish(3, 0.5, branch="feature/fast")
    job.publish(-1, 0.7)
    assert ranked() == [sha(2)]
    assert at(0).get().ineligible_reasons == ["historical"]
    assert (Run.objects.count(), Implementation.objects.count()) == (5, 1)
    assert len({run.group_id for run in Run.objects.all()}) == 1
    maintaining.change_settings(job.project, {"default_branch": "feature/fast"}, actor="dev")
    assert ranked() == [sha(3)]
    assert_verified()


def test_a_project_on_another_branch_is_told_why_nothing_ranks(job):
    first, *others = job.publish(0, 1.0, branch="master")["warnings"]
    assert ("on main rank" in first, others) == (True, [])


def test_a_file_that_names_its_commit_keeps_one_implementation(job):
    for number in range(2):
        measured = {"name": "test_scale", "stats": {"median": 0.001, "rounds": 5}}
        checkout = {"id": sha(number), "project": f"folder-{number}"}
        machine = {"cpu": {"brand_raw": "Some CPU"}}
        file = {"machine_info": machine, "commit_info": checkout, "benchmarks": [measured]}
        job.publish(number, json.dumps(file | {"datetime": "2026-01-01T10:00:00Z"}))
    assert Series.objects.get().recent == [1e6, 1e6]
    assert Implementation.objects.get().manifest.spec["callable"]["symbol"] == "acme::test_scale"


def test_repeating_a_job_adds_nothing_and_measuring_again_adds_a_repetition(job):
    job.publish(0, 1.0)
    assert job.publish(0, 1.0, status=200)["runs"] == {"new": 0, "known": 1}
    assert Import.objects.count() == 1
    job.publish(0, table(1.2, at="2026-01-02 10:00:00"))
    assert (Commit.objects.count(), Series.objects.get().recent) == (1, [1e6])
    assert Run.objects.eligible().get().value == 1.2e6


@pytest.mark.parametrize("time", [{}, {"committed_at": ""}])
def test_a_file_without_a_date_takes_its_commits_whenever_it_is_sent(job, time):
    def publish(ms, **more):
        rows = f"operation,implementation,N,time_ms\nsoftmax,mine,1024,{ms}\n"
        return job.publish(0, rows, gpu="B200", **time, **more)

    assert publish(1.0)["warnings"] == []
    assert "Did you mean driver?" in publish(1.0, drivr="570", status=200)["warnings"][0]
    assert abs(Run.objects.get().observed_at - Commit.objects.get().committed_at).seconds == 0
    for ms in (1.03, 1.01, 1.02):
        publish(ms)
        assert Run.objects.eligible().get().value == round(ms * 1e6)


def test_a_commits_time_is_read_as_git_prints_it(job):
    times = ["1767225600", "Thu Jan 1 02:00:00 2026 +0200", "2026-01-01 02:00:00 +0200"]
    read = {
        job.publish(n, 1.0, committed_at=t)["commit"]["committedAt"] for n, t in enumerate(times)
    }
    assert read == {"2026-01-01T00:00:00.000Z"}


def test_a_revoked_token_is_told_so(job):
    maintaining.revoke_tokens(job.project.tokens.all(), actor="dev")
    assert "revoked" in job.publish(0, 1.0, status=401)["detail"]


def test_a_commit_is_the_same_by_its_first_digits(job):
    for number, lengths in enumerate([(40, 7), (8, 40)]):
        for length, status in zip(lengths, (201, 200), strict=True):
            job.publish(number, 1.0, commit=sha(number)[:length], status=status)
    job.publish(2, 1.0, commit=sha(0)[:7] + "0" * 33)
    assert "more digits" in job.publish(0, 1.0, commit=sha(0)[:7], status=422)["detail"]
    assert Commit.objects.count() == 3


def test_retracting_the_newest_lets_the_one_before_rank_and_takes_its_step(job):
    job.replay([1.0, 1.01, 1.3])
    assert steps() == [(sha(1), sha(2), True, False)]
    corrections.retract(at(2), **WHY)
    assert (ranked(), steps()) == ([sha(1)], [])
    corrections.reinstate(at(2), **WHY)
    job.publish(3, 1.31)
    assert (ranked(), steps()) == ([sha(3)], [(sha(1), sha(2), True, True)])
    assert_verified()


def test_a_failure_joins_its_series_and_ends_the_earlier_rank(job):
    job.publish(0, 1.0)
    job.publish(1, {"rms_norm": "nan", "rope": 1.0}, only="rms_norm")
    assert (Series.objects.get().last_failed, ranked()) == (True, [])
    job.publish(2, 1.0)
    assert ranked() == [sha(2)]
    assert_verified()


def test_an_impossible_value_is_held_and_leaves_the_series_alone(job):
    job.publish(0, 1.0)
    [warning] = job.publish(1, 0.00001)["warnings"]
    assert warning.startswith("1 of the results seem impossible")
    assert (at(1).get().held, ranked(), steps()) == (True, [sha(0)], [])


def test_trading_places_announces_no_record(job):
    for number, (ours, theirs) in enumerate([(1.0, 1.2), (1.2, 1.0)]):
        later = table(theirs, provider="torch", at="2026-01-01 11:00:00")
        job.publish(number, table(ours), later)
    assert (len(ranked()), Record.objects.count()) == (2, 0)


def test_equal_names_in_two_projects_stay_apart(job):
    other = Job("rival")
    for each in (job, other):
        each.publish(0, 1.0, project="acme")
    runs = Run.objects.order_by("id")
    assert [(r.project.slug, r.source.slug, r.rank, r.evidence_word) for r in runs] == [
        ("acme", "acme-ci", 1, "reported"),
        ("rival", "rival-ci", 1, "reported"),
    ]
    assert Project.objects.count() == 2
    with pytest.raises(Refused, match="Merge the others into it"):
        merge_projects(Project.objects.filter(slug="rival"), into=job.project, **WHY)


def test_manifests_are_published_as_written_but_not_twice_or_for_another(job):
    theirs = samples.result("theirs", 5000)
    samples.publish(theirs)
    ours = json.dumps(samples.result("ours"))
    job.publish(0, ours)
    assert at(0).get().project == job.project
    job.publish(0, ours, status=200)
    assert "not for this commit" in job.publish(1, ours, status=422)["detail"]
    borrowed = [m for m in samples.result("theirs", 4000) if m["kind"] != "ImplementationRevision"]
    assert "this token is for acme" in job.publish(1, json.dumps(borrowed), status=422)["detail"]
    assert Commit.objects.count() == 1


def test_a_token_cannot_pose_as_a_leaderboard(job):
    posing = samples.result("ours")
    next(m for m in posing if m["kind"] == "BenchmarkRun")["spec"]["sourceNative"] = {
        "source": "sol-execbench"
    }
    assert "names the source" in job.publish(0, json.dumps(posing), status=422)["detail"]


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"commit": "HEAD"}, "hexadecimal"),
        ({"branch": "a...b"}, "git allows"),
        ({"committed_at": "2999-01-01T00:00:00Z"}, "future"),
        ({"committed_at": "03/04/2026"}, "such as"),
    ],
)
def test_a_wrong_revision_is_refused(job, fields, told):
    assert told in job.publish(0, 1.0, status=400, **fields)["detail"]


def test_one_bad_row_publishes_nothing(job):
    job.publish(0, {"rms_norm": 1.0, "rope": "fast"}, status=422)
    assert not Run.objects.exists()


@pytest.mark.slow
def test_any_order_of_arrival_gives_what_verify_computes(job):
    chance = random.Random(4)
    levels = [1.0] * 12 + [1.4] * 13 + [0.9] * 5
    numbers = chance.sample(range(len(levels)), len(levels))
    for number in numbers:
        times = {"rms_norm": levels[number] * chance.uniform(0.99, 1.01)}
        job.publish(number, times | ({"rope": 2.0 + number // 20} if number % 7 == 0 else {}))
    corrections.retract(at(12), **WHY)
    assert_verified()
    assert [step[:3] for step in steps()] == [
        (sha(11), sha(13), True),
        (sha(14), sha(21), True),
        (sha(24), sha(25), False),
    ]


@pytest.mark.slow
@pytest.mark.sqlite
def test_the_database_does_no_more_work_after_more_commits(job, client, settings):
    settings.PAGE_CACHE_BYTES = 0
    times = {f"kernel_{number}": 1.0 for number in range(10)}

    def work(number):
        counts = []
        for action in (
            lambda: job.publish(number, times),
            lambda: job.report(times),
            lambda: client.get("/projects/acme/history"),
        ):
            ticks = []
            connection.connection.set_progress_handler(lambda: ticks.append(1), 20)  # noqa: B023
            action()
            connection.connection.set_progress_handler(None, 0)
            counts.append(len(ticks))
        return counts

    job.replay([times] * 80)
    early = work(80)
    job.replay([times] * 30, first=81)
    assert work(111) == pytest.approx(early, rel=0.02)
