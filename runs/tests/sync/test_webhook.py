import json

import pytest
from django.contrib.auth.models import User
from django_tasks_db.models import DBTaskResult

from runs.history.actions import maintaining
from runs.history.actions.announcing import RETRY_MINUTES, send_webhook
from runs.history.tests.jobs import Job, sha
from runs.models import Maintainer, Tracking
from runs.tests.sync.conftest import Handler


@pytest.fixture
def received(monkeypatch):
    bodies = []

    def do_post(handler):
        bodies.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        handler.do_GET()

    monkeypatch.setattr(Handler, "do_POST", do_post, raising=False)
    return bodies


def regress(url):
    job = Job()
    maintainer = maintaining.appoint(job.project, User.objects.create_user("dev"), actor="curator")
    maintaining.set_webhook(maintainer, url)
    job.replay([1.0, 1.0, 1.3])
    return job


def work():
    while waiting := DBTaskResult.objects.filter(task_path=send_webhook.module_path).first():
        arguments = waiting.args_kwargs["args"]
        waiting.delete()
        send_webhook.call(*arguments)
    return Tracking.objects.get().webhook_outcome


def test_a_regression_is_told_once_and_again_when_it_lasts(db, server, received):
    job = regress(server.answer("/hook", (503, {}, b""), b"ok"))
    job.publish(2, 1.3, status=200)
    job.publish(3, 9.0, branch="trial")
    assert "was delivered" in work()
    job.replay([1.3, 1.3], first=4)
    work()
    assert [(each["event"], each["commit"]) for each in received] == [
        *[("regression", sha(2))] * 2,
        ("regression_confirmed", sha(2)),
    ]
    assert "30.0% slower" in received[0]["text"]


@pytest.mark.parametrize(("status", "tries"), [(500, 1 + len(RETRY_MINUTES)), (404, 1)])
def test_sending_ends(db, server, received, status, tries):
    regress(server.answer("/hook", (status, {}, b"")))
    assert (f"answered {status}." in work(), len(received)) == (True, tries)


def test_no_other_host_is_reached_even_by_a_redirect(db, server, unlisted, received):
    elsewhere = unlisted.answer("/hook", b"ok")
    job = regress(server.answer("/hook", (307, {"Location": elsewhere}, b"")))
    assert "answered 307" in work()
    maintaining.set_webhook(Maintainer.objects.get(), elsewhere)
    job.publish(3, 1.3)
    assert ("not on an allowed host" in work(), unlisted.requests) == (True, [])
