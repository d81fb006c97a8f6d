import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from attestations.models import Attestation, PersonalToken
from attestations.tests.visitors import note_on, signed_in, with_token
from runs.actions.corrections import withdraw
from runs.models import Import, Run
from runs.tests import samples
from runs.tests.admin import curating
from runs.tests.admin.curating import act, bundle_bytes

NOTE = {"type": "reproduced", "body": "From CI.", "observed": "11.5us", "observedBaseline": "23us"}
NOTE |= {"device": "NVIDIA B200"}
MINE = bundle_bytes(samples.result("mine", 6000))


def post_note(client, run, **fields):
    return client.post(f"/api/v1/runs/{run.hex}/attestations", NOTE | fields, "application/json")


def upload(client, route, content=MINE, **fields):
    return client.post(
        f"/api/v1/{route}", {"file": SimpleUploadedFile("r.json", content), **fields}
    )


def test_a_token_is_shown_once_stored_hashed_and_revocable(member, program, run):
    assert program.secret not in member.get("/account").content.decode()
    assert program.secret not in str(list(PersonalToken.objects.values()))
    assert member.post("/account", {"name": "CI"}).status_code == 400
    revoke = f"/account/tokens/{PersonalToken.objects.get().id}/revoke"
    signed_in("other").post(revoke)
    assert post_note(program, run).status_code == 201
    member.post(revoke)
    for caller in (program, member, Client()):
        answers = (post_note(caller, run), upload(caller, "submissions"))
        assert {answer.json()["status"] for answer in answers} == {401}
    assert upload(program, "check").status_code == 401


def test_a_check_needs_no_token_and_then_tells_nothing_about_submitting(member, ranked):
    # A login is no token: the API has no CSRF check, so it must not act for the account.
    for visitor in (Client(enforce_csrf_checks=True), member):
        checked = upload(visitor, "check").json()
        assert [(run["rank"], run["groupSize"]) for run in checked["runs"]] == [(2, 3)]
        assert (checked["canSubmit"], checked["refusals"]) == (False, [])
    described = member.get("/api/v1/openapi.json").json()["paths"]["/api/v1/check"]["post"]
    assert described["security"] == [{"PersonalToken": []}, {}]


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer ", "wrong"])
def test_a_check_with_a_wrong_token_is_refused(db, header):
    assert upload(Client(headers={"Authorization": header}), "check").status_code == 401


def test_checks_with_no_token_share_the_web_forms_limit(program, settings):
    settings.RATES = settings.RATES | {"checks": 1}
    assert Client().post("/submit", {"file": SimpleUploadedFile("r.json", MINE)}).status_code == 200
    assert upload(Client(), "check").status_code == 429
    assert upload(Client(REMOTE_ADDR="127.0.0.2"), "check").status_code == 200
    assert upload(program, "check").status_code == 200


def test_a_private_instance_checks_only_with_a_token(member, program, settings):
    settings.PRIVATE = True
    statuses = [upload(caller, "check").status_code for caller in (Client(), member, program)]
    assert statuses == [401, 401, 200]


def test_a_time_without_its_device_is_filed_but_not_counted(program, run):
    answer = post_note(program, run, observed="5.75 us", device=None)
    note = answer.json()
    assert (answer.status_code, note["observedNs"], note["agrees"]) == (201, 5750, None)
    assert note["notCounted"] == "The note does not say which device it is from."


def test_a_submission_does_not_bring_back_what_was_withdrawn(program, curator):
    samples.publish(samples.result("gone", 4000))
    withdraw(Run.objects.all(), actor="curator", reason="Under embargo")
    content = bundle_bytes(
        samples.result(
            impl=samples.implementation("gone", licensing={"declared": "MIT"}), ns=4000, day=2
        ),
        samples.result("fresh", 5000),
    )
    checked = upload(program, "check", content).json()
    assert len(checked["runs"]) == 1
    assert "a curator withdrew the same measurement" in str(checked)
    batch = Import.objects.get(id=upload(program, "submissions", content).json()["id"])
    curating.work()
    batch.refresh_from_db()
    curating.decide(curator, batch, "publish", **curating.as_shown(curator, batch))
    assert list(Run.objects.public().values_list("value", flat=True)) == [5000]


def test_notes_are_moderated_and_listed(client, program, moderator, run):
    path = f"/api/v1/runs/{run.hex[:8]}/attestations"
    first, again = post_note(program, run), post_note(program, run)
    assert (first.status_code, again.status_code, first.json()["state"]) == (201, 200, "pending")
    assert client.get(path).json()["attestations"] == []
    note_on(client, run)
    act(moderator, "approve", list(Attestation.objects.all()), reason="Fine.")
    assert post_note(program, run, observed="5.8 us").json()["state"] == "published"

    page = client.get(path, {"limit": 2}).json()
    assert page["tally"] == {"agree": 1, "disagree": 1, "other": 1}
    assert [note["authorConfirmed"] for note in page["attestations"]] == [True, False]
    [oldest] = client.get(path, {"cursor": page["nextCursor"]}).json()["attestations"]
    assert (oldest["agrees"], oldest["ratioToListed"], oldest["speedupOverBaseline"]) == (
        False,
        2,
        2,
    )
    withdraw(Run.objects.filter(id=run.id), actor="tests", reason="Private data.")
    assert client.get(path).status_code == post_note(program, run).status_code == 410


def test_the_forms_rules_and_limits_apply(member, program, run, settings):
    unclear = post_note(program, run, observedBaseline="23")
    assert unclear.status_code == 400
    assert "observedBaseline: Is 23 in ns" in unclear.json()["detail"]
    assert post_note(program, run, evidence="verified").status_code == 400
    settings.RATES = settings.RATES | {"notes": 1, "checks": 1}
    note_on(member, run)
    upload(program, "check")
    for refused in (post_note(program, run), upload(program, "check")):
        assert refused.status_code == 429
        assert int(refused["Retry-After"]) > 0


def test_check_submit_follow_and_withdraw(program, ranked):
    checked = upload(program, "check", gpu="B200").json()
    assert [(run["rank"], run["groupSize"]) for run in checked["runs"]] == [(2, 3)]
    assert checked["canSubmit"]
    assert upload(program, "check", b"{").json()["errors"][0]["where"].startswith("r.json")
    assert upload(program, "submissions", b"{").status_code == 422
    assert not Import.objects.filter(submitter__isnull=False).exists()

    sent, again = upload(program, "submissions"), upload(program, "submissions")
    assert (sent.status_code, again.status_code, sent.json()) == (201, 200, again.json())
    path = f"/api/v1/submissions/{sent.json()['id']}"
    assert with_token(signed_in("other")).delete(path).status_code == 404
    assert program.get(path).json()["state"] == "pending"
    assert program.delete(path).json()["state"] == "withdrawn"
    assert program.get(f"{path}{'9' * 30}").status_code == 404
