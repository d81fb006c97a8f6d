"""Maintainers accept steps, join series and retract commits, and can undo each."""

import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from runs.actions import corrections
from runs.db import triggers
from runs.history.tests.jobs import Job, assert_verified, sha, steps, timings
from runs.history.tests.readers import Readers
from runs.models import Acceptance, Rename, Run, Series
from runs.tests.credentials import GITHUB_TOKEN
from runs.tests.samples import page_text

DECISIONS = "/projects/acme/decisions"
DOZEN = [f"kernel_{letter}" for letter in "abcdefghijkl"]


@pytest.fixture
def job(db):
    return Job()


@pytest.fixture
def told(job, client):
    return Readers(job, client)


@pytest.fixture
def dev(told):
    client = Client()
    client.force_login(told.maintainer.account)
    return client


def link(client, path, word):
    return re.search(rf'href="([^"]*/{word}[^"]*)"', client.get(path).text)[1].replace("&amp;", "&")


def accept(dev, note="New driver."):
    """With the choice that the form suggests."""
    path = link(dev, "/projects/acme/history", "accept/")
    which = re.search(r'name="which" value="([^"]*)"[^>]* checked', dev.get(path).text)[1]
    return dev.post(path, {"which": which, "note": note}, follow=True)


def button(dev, action):
    return {"press": re.search(rf'value="({action} \d+)"', dev.get(DECISIONS).text)[1]}


def test_what_moved_together_is_accepted_in_one_step_and_undone(job, told, dev):
    for number, (us, broken) in enumerate([(100, 100), (112, 300)]):
        job.publish(number, timings(dict.fromkeys(DOZEN, us) | {"broken": broken}))
    assert accept(dev, GITHUB_TOKEN).status_code == 400
    assert f"12 series at {sha(1)[:7]}" in page_text(accept(dev))
    job.publish(2, timings(dict.fromkeys(DOZEN, 112) | {"broken": 300}))
    assert (told.badge(), told.messages()[-1]["total"]) == ("regression in 1 series", 1)
    assert "Its maintainers accepted it: New driver." in told.feed()[0]
    undo = button(dev, "unaccept")
    accept(dev, "<b>Exact</b> now.")
    assert told.badge() == "no open regression"
    assert "&lt;b&gt;Exact" in dev.get(told.listed()[0]["url"]).text
    assert_verified()

    assert "Undone." in dev.post(DECISIONS, undo, follow=True).text
    assert "nothing changed" in dev.post(DECISIONS, undo, follow=True).text
    assert (told.badge(), Acceptance.objects.count()) == ("regression in 12 series", 1)
    assert_verified()


def test_an_acceptance_follows_its_step_and_covers_no_later_one(job, told, dev):
    for number, us in ((0, 100), (2, 130), (3, 130)):
        job.publish(number, timings(us))
    path = link(dev, "/projects/acme/history", "accept/")
    accept(dev)
    assert "nothing changed" in dev.post(path, {"which": "all", "note": "Again."}, follow=True).text
    job.publish(1, timings(130))
    assert (steps()[0][1], told.badge()) == (sha(1), "no open regression")
    job.replay(map(timings, [160, 160]), first=4)
    assert told.badge() == "regression in 1 series"


def test_an_accepted_drift_opens_again_if_it_goes_on(job, told, dev):
    times = [timings(100 * 1.04**number) for number in range(10)]
    job.replay(times[:7])
    accept(dev)
    job.replay(times[7:9], first=7)
    assert told.badge() == "no open regression"
    job.replay(times[9:], first=9)
    assert told.badge() == "regression in 1 series"


def rename_by_hand(job, dev):
    for number, (name, us) in enumerate(
        [("rope", 50), ("rope", 100), ("rope", 100), ("rotary", 150)]
    ):
        for gpu in ("B200", "H200"):
            job.publish(number, timings({name: us}, gpu=gpu))
    past, series = Series.objects.filter(environment__hardware__name="NVIDIA B200").order_by("id")
    path = link(dev, series.get_absolute_url(), "join")
    return past, path, {"past": past.key, "with_other_cases": "on"}


def test_a_series_is_joined_to_its_past_and_parted_again(job, told, dev):
    past, path, choice = rename_by_hand(job, dev)
    accept(dev)
    before = told.listed()
    assert "2 series on main, confirmed" in page_text(dev.post(path, choice, follow=True))
    assert dev.post(path, choice).status_code == 400
    assert [each["recent"] for each in told.listed()] == [[50_000, 100_000, 100_000, 150_000]] * 2
    assert (Run.objects.eligible().count(), told.badge()) == (2, "unconfirmed regression")
    assert "across a rename" in page_text(dev.get(past.get_absolute_url(), follow=True))
    assert_verified()

    dev.post(DECISIONS, button(dev, "part"))
    assert (told.listed(), Run.objects.eligible().count()) == (before, 4)
    assert_verified()


def test_a_likely_rename_is_confirmed_or_parted_for_good(job, told, dev):
    for number, name in enumerate(["rms_norm", "rmsnorm", "RMS-norm"]):
        job.publish(number, timings({name: 100}))
    dev.post(DECISIONS, button(dev, "confirm"))
    assert [*Rename.objects.order_by("id").values_list("is_confirmed", flat=True)] == [False, True]
    dev.post(DECISIONS, button(dev, "part"))
    job.publish(3, timings({"RMS-norm": 100}))
    assert [len(each["recent"]) for each in told.listed()] == [2, 2]
    assert_verified()


def test_a_commit_is_retracted_but_a_curators_retraction_is_not_undone(job, told, dev):
    job.replay([timings({"rope": us, "gelu": us}) for us in (100, 300)])
    by_curator = Run.objects.filter(point__commit__sha=sha(1), benchmark="gelu")
    corrections.retract(by_curator, actor="curator", reason="Wrong.")
    path = link(dev, "/projects/acme/history", "retract/")
    assert "This retracts 1 run on NVIDIA B200." in page_text(dev.get(path))
    assert "Retracted." in dev.post(path, {"reason": "A shared runner."}, follow=True).text
    assert "nothing changed" in dev.post(path, {"reason": "Twice."}, follow=True).text
    assert (steps(), told.feed()) == ([], [])
    run = Run.objects.get(point__commit__sha=sha(1), benchmark="rope")
    page = page_text(dev.get(run.get_absolute_url()))
    assert "Retracted, by its project’s maintainers. A shared runner." in page

    dev.post(DECISIONS, button(dev, "reinstate"))
    assert (len(steps()), Run.objects.exclude(retracted_at=None).get()) == (1, by_curator.get())
    assert_verified()


def test_only_its_own_maintainers_decide(job, told, dev, client):
    _, join, choice = rename_by_hand(job, dev)
    retract, accepting = (link(dev, "/projects/acme/history", w) for w in ("retract/", "accept/"))
    stranger = Client()
    stranger.force_login(User.objects.create_user("stranger"))
    form = choice | {"reason": "Mine.", "which": "all", "note": "Mine."}
    for path in (join, retract, accepting, DECISIONS):
        assert client.post(path, form).url.startswith("/account/sign-in")
        assert stranger.post(path, form).status_code == 403
    accept(dev)
    rival = Job("rival").project
    rival.maintainers.create(
        account=User.objects.get(username="stranger"), approved_at="2026-01-01T00:00Z"
    )
    stranger.post("/projects/rival/decisions", button(dev, "unaccept"))
    assert (Acceptance.objects.count(), Rename.objects.count()) == (2, 0)


@pytest.mark.django_db(transaction=True)
def test_an_export_keeps_what_was_decided(job, told, dev, tmp_path):
    past, path, choice = rename_by_hand(job, dev)
    dev.post(path, choice)
    accept(dev)
    dev.post(f"/projects/acme/retract/{sha(2)}", {"reason": "A shared runner."})
    before, former_url = (told.listed(), told.feed()), past.get_absolute_url()
    call_command("export", tmp_path / "export.zst", stdout=io.StringIO())
    with triggers.lifted():
        call_command("flush", interactive=False)
    call_command("ingest", tmp_path / "export.zst", "--restore", stdout=io.StringIO())
    assert (told.listed(), told.feed()) == before
    assert told.client.get(former_url).status_code == 302
    assert_verified()
