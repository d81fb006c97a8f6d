"""Drives admin as a curator does."""

import json

from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django_tasks_db.models import DBTaskResult

from runs.admin.base import list_of, page_of
from runs.models import Import
from runs.tests import samples

NEW_IMPORT = "/admin/runs/import/add/"
PASSWORD = "correct horse"


def staff(name, *permissions):
    user = User.objects.create_user(name, password=PASSWORD, is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client = Client()
    client.force_login(user)
    return client


def bundle_bytes(*results):
    return json.dumps([samples.project(), *(m for each in results for m in each)]).encode()


def work():
    """Does the queued jobs here, inside the test's transaction, which a worker cannot see into."""
    for job in DBTaskResult.objects.ready().order_by("enqueued_at"):
        job.claim("tests")
        job.task.call(*job.task_result.args)


def upload(client, *files, **fields):
    uploads = [SimpleUploadedFile(name, content) for name, content in files]
    response = client.post(NEW_IMPORT, {"uploads": uploads, **fields})
    assert response.status_code == 302, response.context["form"].errors
    return Import.objects.latest("id")


def previewed(client, *files, **fields):
    batch = upload(client, *files, **fields)
    work()
    batch.refresh_from_db()
    return batch


def press(client, batch, step, **fields):
    """Presses a button on the import's page, and returns the page that answers."""
    data = {"step": step, "attempt": batch.attempt, **fields}
    return client.post(page_of(batch), data, follow=True)


def decide(client, batch, step, **fields):
    response = press(client, batch, step, **fields)
    work()
    batch.refresh_from_db()
    return response


def act(client, action, rows, **fields):
    """Submits the reason form of a list action."""
    data = {"action": action, "_selected_action": [row.pk for row in rows], "confirmed": "1"}
    return client.post(list_of(type(rows[0])), data | fields, follow=True)


def as_shown(client, batch):
    """What a browser sends for the options on the import's page, if nobody touches them."""
    form = client.get(page_of(batch)).context["form"]
    return {field.html_name: field.value() for field in form if field.value()}
