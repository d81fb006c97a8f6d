"""A confirmation lists all that will change, and nothing else then changes."""

import pytest
from django.contrib.auth.models import User

from runs.actions import corrections
from runs.admin.base import page_of
from runs.history.actions import maintaining
from runs.models import Advisory, AuditEvent, Import, Project, Run, SiteState
from runs.serving.tests import samples
from runs.tests import samples as s
from runs.tests.admin.browsing import ask, confirm, hidden_fields, listed
from runs.tests.importers import tool_files as tools
from runs.tests.runners import approve, rerunnable, upload

WHO = {"actor": "curator", "reason": "Wrong"}


def named(run, details=""):
    return f"{run.title} ({run.hex[:8]}) {details}".strip()


def test_withdrawing_lists_the_copies_and_the_code_that_go_too(curator):
    tools.publish(tools.TRACE)
    tools.publish(tools.DEFINITION, tools.SOLUTION, tools.TRACE)
    thin, full = Run.objects.order_by("id")
    before = AuditEvent.objects.count(), SiteState.objects.get().token
    page = ask(curator, "withdraw", thin)
    assert set(listed(page)["Withdrawn"]) == {named(thin), named(full, "loses rank 1")}
    hidden = listed(page)["Hidden too, since only withdrawn runs name them"]
    assert f"Implementation {full.implementation} ({full.implementation.hex[:8]})" in hidden
    assert named(full) in s.page_text(page)
    assert (AuditEvent.objects.count(), SiteState.objects.get().token) == before
    assert Run.objects.public().count() == 2
    assert "Runs withdrawn: 2." in s.page_text(confirm(curator, page))
    back = listed(ask(curator, "undo_withdrawal", full))
    assert (len(back["Withdrawal undone"]), back["Public again"]) == (2, hidden)


def test_what_would_change_is_shown_again_if_it_grew_meanwhile(curator):
    tools.publish(tools.TRACE)
    page = ask(curator, "withdraw", Run.objects.get())
    tools.publish(tools.DEFINITION, tools.TRACE)
    again = confirm(curator, page)
    assert "Nothing was changed" in s.page_text(again)
    assert (len(listed(again)["Withdrawn"]), Run.objects.hidden().count()) == (2, 0)
    confirm(curator, again)
    assert Run.objects.hidden().count() == 2


def test_retracting_an_import_lists_what_ranks_again(curator):
    tools.publish(tools.TRACE)
    tools.publish(tools.DEFINITION, tools.TRACE)
    thin, full = Run.objects.order_by("id")
    page = ask(curator, "retract_its_runs", full.batch)
    assert listed(page) == {
        "Retracted": [named(full, "loses rank 1")],
        "Supersession undone": [named(thin, "gets rank 1")],
        "Import retracted": [str(full.batch)],
    }
    assert not Import.objects.exclude(retracted_at=None).exists()
    assert "Runs retracted: 1." in s.page_text(confirm(curator, page))


def test_superseding_lists_the_ranks_that_move_once_the_successor_is_named(curator):
    old, new, third = s.publish(*(s.result(f"k{n}", 1000 + 100 * n) for n in range(3)))
    page = ask(curator, "supersede", old)
    assert "Show what will change" in s.page_text(page)
    page = confirm(curator, page, by=new.hex)
    assert listed(page) == {
        "Superseded an earlier run": [named(new, "rank 2 becomes 1")],
        "Superseded": [named(old, "loses rank 1")],
        "Other runs that change": [named(third, "rank 3 becomes 2")],
    }
    assert not s.fresh(old).corrections
    confirm(curator, page, by=new.hex)
    assert s.fresh(old).superseded_by == new


def test_a_merge_lists_what_moves(curator):
    (run,) = s.publish(s.result())
    tools.publish(tools.TRACE)
    other = Project.objects.exclude(id=run.project_id).get()
    page = confirm(curator, ask(curator, "merge", run.project), into=other.slug)
    assert listed(page)["Other runs that change"] == [named(run, f"moves to {other.name}")]
    assert len(listed(page)["Implementations that change"]) == 1
    assert "Projects merged: 1." in s.page_text(confirm(curator, page, into=other.slug))


def test_revoking_a_runner_lists_what_it_takes_back(curator, client):
    good, bad = s.publish(rerunnable("good", 6000), rerunnable("bad", 7000))
    runner, token = approve(good.hardware)
    upload(client, token, good, *(rerunnable("good", 6001 + n) for n in range(5)))
    upload(client, token, bad, rerunnable("bad", 70_000))
    assert listed(ask(curator, "revoke", runner))["Other runs that change"] == [
        named(bad, "is no longer disputed"),
        named(good, "verified becomes reported"),
    ]


def test_removing_a_maintainer_lists_their_tokens_and_webhook(curator):
    project = s.publish(s.result())[0].project
    maintainer = maintaining.appoint(project, User.objects.create_user("ada"), actor="curator")
    maintaining.issue_token(project, "ci", actor="ada", by=maintainer)
    maintaining.set_webhook(maintainer, "https://hooks.example/1")
    assert listed(ask(curator, "remove", maintainer)) == {
        "Maintainer removed": ["ada for acme-kernels"],
        "Tokens that stop working": ["token “ci” of acme-kernels"],
        "Webhooks erased": ["acme-kernels"],
    }


def test_an_advisory_lists_the_runs_that_it_exposes_and_frees(curator):
    one, two = s.publish(s.result("a"), s.result("b", method=s.protocol("2")))
    fields = {"title": "Hole", "description": "Zeros", "evidence_url": "https://example.org/1"}
    fields["harness"] = "sample-bench"

    def save(url, version):
        scope = fields | {"harness_version": version}
        page = curator.post(url, scope | hidden_fields(curator.get(url), "counted"))
        assert "What this will change" in s.page_text(page)
        assert curator.post(url, scope | hidden_fields(page, "counted")).status_code == 302
        return listed(page)["Other runs that change"]

    assert save("/admin/runs/advisory/add/", "1") == [named(one, "becomes exposed")]
    advisory = Advisory.objects.get()
    moved = [named(one, "is no longer exposed"), named(two, "becomes exposed")]
    assert save(page_of(advisory), "2") == moved
    freed = listed(ask(curator, "withdraw", advisory))["Other runs that change"]
    assert freed == [named(two, "is no longer exposed")]


def test_a_refusal_comes_before_the_reason_is_written(curator):
    (run,) = s.publish(s.result())
    assert "source code is not public" in s.page_text(ask(curator, "queue_for_a_rerun", run))


@pytest.mark.parametrize("state", ["retracted", "superseded", "withdrawn"])
@pytest.mark.parametrize("kind", ["kernel", "serving"])
def test_a_successor_must_stand(curator, state, kind):
    publish, made = (s.publish, s.result) if kind == "kernel" else (samples.publish, samples.served)
    old, new, third = publish(made("a"), made("b"), made("c"))
    only_new = type(new).objects.filter(id=new.id)
    if state == "superseded":
        corrections.supersede(new, by=third, **WHO)
    else:
        (corrections.retract if state == "retracted" else corrections.withdraw)(only_new, **WHO)
    page = confirm(curator, ask(curator, "supersede", old), by=new.hex, anyway="on")
    assert f"A {state} run cannot supersede another" in s.page_text(page)
    assert not type(old).objects.get(id=old.id).superseded_by


def _of_another_model():
    _, *parts, run = samples.served("b")
    model = s.envelope("ModelRevision", {"model": "Heron"}, {"name": "heron", "title": "Heron"})
    run["spec"]["modelDigest"] = s.digest(model)
    return [model, *parts, run]


@pytest.mark.parametrize(
    ("other", "doubt"),
    [
        (s.result("b", workload=s.case(16)), "another workload"),
        (s.result("b", env=s.environment("NVIDIA H200", "sm_90")), "another device: NVIDIA H200"),
        (s.result("b", None, status="timeout"), "its status is timeout"),
        (s.result("b", 1), "is held"),
        (_of_another_model(), "another model: Heron, where this one has Otter"),
        (samples.served("b", load={"requestRatePerSecond": 9}), "another workload"),
        (samples.served("b", topology=samples.topology(count=2)), "another system"),
    ],
)
def test_a_successor_that_measured_other_work_is_asked_about(curator, other, doubt):
    if other[-1]["kind"] == "ServingRun":
        old, new = samples.publish(samples.served("a"), other)
    else:
        old, new = s.publish(s.result("a"), other)
    page = confirm(curator, ask(curator, "supersede", old), by=new.hex)
    assert doubt in s.page_text(page)
    page = confirm(curator, page, by=new.hex, anyway="on")
    assert page.context["form"]["anyway"].value() is True
    assert not type(old).objects.get(id=old.id).superseded_by
    confirm(curator, page, by=new.hex, anyway="on")
    assert type(old).objects.get(id=old.id).superseded_by == new
