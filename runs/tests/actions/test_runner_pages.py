"""Runners and their reruns, as curators and readers meet them."""

import re

import pytest
from django.core.management import call_command

from runs.actions.upgrade import apply_new_rules
from runs.actions.verify import differences
from runs.admin.base import list_of, page_of
from runs.models import Hardware, Rerun, RerunRequest, Run, Runner, SiteState
from runs.policy.evidence import Level
from runs.tests import samples as s
from runs.tests.actions.test_export import export_and_forget, public_view
from runs.tests.admin.curating import act, staff
from runs.tests.runners import approve, rerunnable, upload

pytestmark = pytest.mark.django_db
ADD = "/admin/runs/runner/add/"
WHY = {"reason": "Read its log."}


@pytest.fixture
def curator():
    return staff("curator", "correct_run")


@pytest.fixture
def run(curator):
    (run,) = s.publish(rerunnable(ns=1000))
    act(curator, "queue_for_a_rerun", [run], **WHY)
    return run


def token_on(response):
    return re.search(r"kir_[\w-]+", s.page_text(response))[0]


def queue(client, token):
    return client.get("/api/v1/reruns/queue", headers={"Authorization": f"Bearer {token}"})


def public_text(client, run):
    assert list(differences()) == []
    return s.page_text(client.get(run.get_absolute_url()))


def test_scattered_repetitions_change_nothing(client, run):
    results = [rerunnable(ns=ns, day=2) for ns in (1000, 2000, 2010, 2020, 2030)]
    answer = upload(client, approve(run.hardware)[1], run, *results).json()
    assert (answer["evidence"], answer["disputed"]) == ("reported", False)
    assert "inconclusive: 2.01 µs is 2.01× slower" in public_text(client, run)
    assert RerunRequest.objects.exists()


def test_an_upgrade_judges_stored_reruns_again(client, run):
    results = [rerunnable(ns=ns, day=2) for ns in (1000, 2000, 2010, 2020, 2030)]
    upload(client, approve(run.hardware)[1], run, *results)
    Rerun.objects.update(outcome="agrees")
    Run.objects.update(evidence=Level.VERIFIED)
    SiteState.objects.update(rules_version=0)
    apply_new_rules()
    assert "not verified" in public_text(client, run)


def test_awaited_hardware_and_failures_survive_an_export(client, curator, tmp_path):
    def build(client):
        curator.post(ADD, {"operator": "Lab", "host": "a", "other_hardware": "Acme Z9"})
        (run,) = s.publish(rerunnable())
        for failure in ("It exited with 1.", "It exited with 2."):
            upload(client, approve(run.hardware)[1], run, failure=failure)
        act(curator, "confirm_the_failure", [Rerun.objects.first()], **WHY)

    before = export_and_forget(client, path := tmp_path / "site.jsonl.zst", build)
    call_command("ingest", str(path), "--restore", verbosity=0)
    assert public_view(client) == before
    assert [rerun.disputes for rerun in Rerun.objects.all()] == [True, False]
    assert Runner.objects.get(operator="Lab").hardware.name == "Acme Z9"
    assert list(differences()) == []


def test_a_command_that_fails_waits_for_a_curator(client, curator, run):
    answer = upload(client, approve(run.hardware)[1], run, failure="It exited with 1.").json()
    assert (answer["rerun"]["awaitsCurator"], answer["disputed"]) == (True, False)
    assert "disputes nothing unless a curator confirms" in public_text(client, run)
    assert "It exited with 1." in s.page_text(curator.get(list_of(Rerun, undecided=1)))

    def after(action):
        act(curator, action, Rerun.objects.all(), **WHY)
        waits = "Failed reruns to judge 1" in s.page_text(curator.get("/admin/"))
        return waits, "Disputed." in public_text(client, run)

    assert after("settle_the_dispute") == (True, False)
    assert after("dismiss_the_failure") == (False, False)
    assert after("confirm_the_failure") == (False, False)
    assert after("undo_the_last_decision") == (True, False)
    assert RerunRequest.objects.exists()
    assert after("confirm_the_failure") == (False, True)
    assert not RerunRequest.objects.exists()
    assert after("settle_the_dispute") == (False, False)
    assert after("undo_the_last_decision") == (False, True)
    assert after("undo_the_last_decision") == (True, False)


def test_reloading_a_token_page_changes_nothing(client, curator, run):
    fields = {"operator": "Lab", "host": "a", "hardware": run.hardware_id}
    first = token_on(curator.post(ADD, fields))
    assert "is registered already" in s.page_text(curator.post(ADD, fields))
    runner = Runner.objects.get()

    asked = act(curator, "issue_token", [runner])
    assert "stops working at once" in s.page_text(asked)
    assert queue(client, first).status_code == 200
    agreed = {"replaces": asked.context["replaces"]}
    second = token_on(act(curator, "issue_token", [runner], **agreed))
    assert "replaced already" in s.page_text(act(curator, "issue_token", [runner], **agreed))
    assert [queue(client, token).status_code for token in (first, second)] == [401, 200]


def test_a_runner_for_hardware_that_no_result_names_yet(client, curator):
    fields = {"operator": "Lab", "host": "a"}
    assert "Choose its hardware" in s.page_text(curator.post(ADD, fields))
    fields["other_hardware"] = "Acme  Z9"
    token = token_on(curator.post(ADD, fields))
    assert "is registered already" in s.page_text(curator.post(ADD, fields))
    assert "Acme Z9" in s.page_text(curator.get(page_of(Runner.objects.get())))
    assert "Acme Z9" not in s.page_text(client.get("/gpus"))
    for address in ("/gpus/acme-z9", "/api/v1/hardware/acme-z9", "/search?q=gemm+on+acme+z9"):
        assert client.get(address).status_code == 200
    assert list(differences()) == []

    there = {"env": s.environment("Acme Z9")}
    (run,) = s.publish(rerunnable(**there))
    stated = there["env"]["spec"]["hardware"]["architecture"]
    assert Hardware.objects.get().architecture == stated != "unknown"
    answer = upload(client, token, run, rerunnable(day=2, **there), device="Acme Z9")
    assert answer.json()["evidence"] == "verified"


@pytest.mark.parametrize(
    ("listed", "driver"),
    [("AMD Instinct MI350X", "AMD Instinct MI350 OAM"), ("NVIDIA B200 SXM", "NVIDIA B200")],
)
def test_a_runner_under_its_drivers_name_sees_and_verifies_the_run(client, curator, listed, driver):
    (run,) = s.publish(rerunnable(env=s.environment(listed)))
    act(curator, "queue_for_a_rerun", [run], **WHY)
    token = token_on(curator.post(ADD, {"operator": "Lab", "host": "a", "other_hardware": driver}))
    assert [row["id"] for row in queue(client, token).json()["runs"]] == [run.hex]
    answer = upload(client, token, run, rerunnable(env=s.environment(driver)), device=driver)
    assert answer.json()["evidence"] == "verified"


def test_a_curator_can_confirm_a_driver_name_that_is_not_known(client, curator, run):
    token, unknown = approve(run.hardware)[1], "NVIDIA Graphics Device"
    upload(client, token, run, rerunnable(ns=1010), device=unknown)
    assert "hardware name did not match" in public_text(client, run)
    act(curator, "confirm_the_match", Rerun.objects.all(), **WHY)
    assert "✓ verified" in public_text(client, run)
    assert not RerunRequest.objects.exists()
