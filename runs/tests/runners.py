"""Approved runners and their uploads, for tests."""

from runs.actions.runners import issue_token
from runs.models import Runner
from runs.tests import samples


def approve(hardware, operator="Example Lab", host="rack-1"):
    runner = Runner(operator=operator, host=host, hardware=hardware)
    return runner, issue_token(runner, actor="curator")


def upload(client, token, run, *results, device="NVIDIA B200", failure=""):
    """Each `samples.result(...)` is one repetition."""
    repetitions = [[{"run": r[-1], "protocol": r[3], "environment": r[4]}] for r in results]
    body = {
        "machine": {"devices": [device], "software": {}},
        "repetitions": repetitions,
        "failure": failure,
    }
    headers = {"Authorization": f"Bearer {token}"}
    return client.post(
        f"/api/v1/runs/{run.hex}/reruns", body, content_type="application/json", headers=headers
    )


def rerunnable(name="plain", ns=6000, **options):
    """A `samples.result` whose source code is public."""
    code = samples.implementation(name, projectRevision={"repository": "https://example.org/k"})
    return samples.result(name, ns, impl=code, **options)
