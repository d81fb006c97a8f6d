from django.core.files.uploadedfile import SimpleUploadedFile

from attestations.actions.tokens import issue_token
from attestations.models import Attestation
from attestations.tests.test_submit import check, send
from attestations.tests.visitors import PASSWORD, report_on, send_note
from runs.models import Artifact, Import, Run
from runs.tests.admin.curating import decide, work
from runs.tests.credentials import GITHUB_TOKEN, traced
from runs.tests.importers.helpers import json_lines
from runs.tests.samples import page_text

REFUSAL = "holds what looks like a GitHub token"


def test_a_submitter_is_told_and_the_log_stays_private(member, curator):
    token = issue_token(member.account, "laptop")
    preview = check(member, json_lines(traced(f"sent with {token}")).encode())
    assert "log.txt stays private" in page_text(preview)
    assert token not in preview.text
    send(member, preview)
    work()
    decide(curator, Import.objects.get(), "publish")
    assert Run.objects.count() == 1
    assert not Artifact.objects.get(kind="log").released


def test_a_submission_with_one_in_a_description_is_refused(member):
    content = json_lines(traced("compiled", description=GITHUB_TOKEN)).encode()
    headers = {"Authorization": f"Bearer {issue_token(member.account, 'laptop')}"}
    file = SimpleUploadedFile("trace.jsonl", content)
    response = member.post("/api/v1/submissions", {"file": file}, headers=headers)
    assert response.status_code == 422
    assert f"trace.jsonl:2: metadata.description: {REFUSAL}" in response.json()["detail"]
    assert (GITHUB_TOKEN in response.text, Import.objects.exists()) == (False, False)


def test_a_note_refuses_one_and_a_private_report_takes_it(client, run):
    link = f"https://example.org/?key={GITHUB_TOKEN}"
    for field in ("body", "author", "environment", "evidence_url"):
        assert REFUSAL in send_note(client, run, **{field: link}).text
    assert not Attestation.objects.exists()
    report, _ = report_on(client, run, detail=link, evidence_url=link)
    assert report.detail == link


def test_no_account_is_named_after_one(client, db):
    fields = {"username": GITHUB_TOKEN, "password1": PASSWORD, "password2": PASSWORD}
    assert REFUSAL in client.post("/account/sign-up", fields).text
