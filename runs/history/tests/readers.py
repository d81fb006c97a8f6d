"""Every place that tells of a project's history."""

import re
from xml.etree import ElementTree

from django.contrib.auth.models import User
from django_tasks_db.models import DBTaskResult

from runs.history.actions import maintaining
from runs.history.actions.announcing import send_webhook
from runs.history.tests.jobs import sha
from runs.tests.samples import page_text

HISTORY = "/projects/acme/history"
ATOM = "{http://www.w3.org/2005/Atom}"


class Readers:
    def __init__(self, job, client):
        self.job, self.client = job, client
        account = User.objects.create_user("dev")
        self.maintainer = maintaining.appoint(job.project, account, actor="curator")
        # Messages are only queued here, and never sent.
        maintaining.set_webhook(self.maintainer, "https://hooks.invalid/ci")

    def report_then_publish(self, number, *files):
        """Returns the report, which the comparison with the commit before must agree with."""
        report = self.job.report(*files)
        self.job.publish(number, *files)
        compared = self.compared(number - 1, number)
        assert compared["verdict"] == report["verdict"]
        assert self.figures(compared) == self.figures(report)
        return report

    def compared(self, first, last):
        return self.client.get(f"/api/v1/projects/acme/compare/{sha(first)}...{sha(last)}").json()

    @staticmethod
    def figures(report):
        """In µs."""
        return [
            (
                case["before"] and case["before"] / 1000,
                case["after"] and case["after"] / 1000,
                case["verdict"],
            )
            for case in report["cases"]
        ]

    def listed(self):
        return self.client.get(f"/api/v1{HISTORY}").json()["series"]

    def page(self):
        return page_text(self.client.get(HISTORY))

    def series_page(self):
        return page_text(self.client.get(self.listed()[0]["url"]))

    def feed(self):
        feed = ElementTree.fromstring(self.client.get(f"{HISTORY}.atom").content)
        return [entry.findtext(f"{ATOM}summary") for entry in feed.iter(f"{ATOM}entry")]

    def messages(self):
        queued = DBTaskResult.objects.filter(task_path=send_webhook.module_path)
        return [task.args_kwargs["args"][1] for task in queued.order_by("enqueued_at")]

    def badge(self):
        svg = self.client.get("/projects/acme/badge.svg").text
        return re.search("<title>KernelIndex: (.*)</title>", svg)[1]

    def everywhere(self, story, series_page=True):
        message = self.messages()[-1]
        for text in (self.page(), self.feed()[0], message["text"], message["content"]):
            assert story in text
        if series_page:
            assert story in self.series_page()
