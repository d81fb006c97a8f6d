import pytest
from django.contrib.auth.models import User

from attestations.actions.tokens import issue_token
from runs.tests import samples as s


@pytest.mark.django_db
def test_a_token_freezes_a_table(client):
    [run] = s.publish(s.result())
    body = {"data": {"of": run.group.get_absolute_url()}, "content_type": "application/json"}
    assert client.post("/api/v1/snapshots", **body).status_code == 401
    token = issue_token(User.objects.create_user("reader"), "a script")
    made = client.post("/api/v1/snapshots", **body, headers={"Authorization": f"Bearer {token}"})
    assert (made.status_code, made.json()["rows"][0]["runs"]) == (201, [run.digest])
    assert client.get(f"/api/v1/snapshots/{made.json()['digest']}").json() == made.json()
