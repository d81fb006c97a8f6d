"""A project's CI job, as the API sees it. Its files are in Liger's format, or plain tables."""

import hashlib
from datetime import UTC, datetime, timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from runs.actions.verify import differences
from runs.history.actions.maintaining import issue_token, project_called
from runs.models import Step

START = datetime(2026, 1, 1, tzinfo=UTC)
_HEADING = (
    "kernel_name,kernel_provider,kernel_operation_mode,metric_name,metric_unit,x_name,x_label,"
    "x_value,y_value_50,y_value_20,y_value_80,extra_benchmark_config_str,gpu_name,timestamp,"
    "liger_version"
)


def sha(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def table(times, gpu="NVIDIA B200", provider="liger", at="2026-01-01 10:00:00"):
    """`times` has each kernel's milliseconds, or is those of one kernel."""
    times = times if isinstance(times, dict) else {"rms_norm": times}
    rows = (
        f"{name},{provider},forward,speed,ms,H,hidden,1024,{ms},{ms},{ms},{{}},{gpu},{at},0.6.0"
        for name, ms in times.items()
    )
    return "\n".join([_HEADING, *rows]) + "\n"


def timings(times, gpu="B200", **columns):
    """A table of the project's own. `times` has each kernel's µs, or is those of one kernel."""
    times = times if isinstance(times, dict) else {"scale": times}
    lines = [["operation", "implementation", "N", "time_us", "gpu", *columns]]
    lines += [[name, "mine", 1024, us, gpu, *columns.values()] for name, us in times.items()]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


class Job:
    def __init__(self, slug="acme"):
        self.project, self.client = project_called(slug), Client()
        self.token = issue_token(self.project, "ci", actor="tests")

    def send(self, route, *files, **fields):
        files = [each if isinstance(each, str) else table(each) for each in files]
        uploads = [SimpleUploadedFile(f"{n}.txt", text.encode()) for n, text in enumerate(files)]
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.client.post(
            f"/api/v1/history/{route}", fields | {"file": uploads}, headers=headers
        )

    def publish(self, number, *files, status=201, **fields):
        at = (START + timedelta(hours=number)).isoformat()
        revision = {"commit": sha(number), "branch": "main", "committed_at": at}
        response = self.send("publish", *files, **revision | fields)
        assert response.status_code == status, response.content
        return response.json()

    def replay(self, values, first=0):
        for number, value in enumerate(values, first):
            self.publish(number, value)

    def report(self, *files, **fields):
        response = self.send("report", *files, **fields)
        assert response.status_code == 200, response.content
        return response.json()


def steps():
    found = Step.objects.shown().order_by("commit__committed_at")
    return [(s.previous.sha, s.commit.sha, s.is_worse, s.lasting) for s in found]


def assert_verified():
    assert list(differences()) == []
