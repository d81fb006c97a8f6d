"""A queued job names its function by path, and the one that sends webhooks has moved."""

from django.db import migrations

OLD_PATH = "runs.actions.history.announcing.send_webhook"
NEW_PATH = "runs.history.actions.announcing.send_webhook"


def rename_jobs(apps, schema_editor):
    jobs = apps.get_model("django_tasks_database", "DBTaskResult").objects
    jobs.using(schema_editor.connection.alias).filter(task_path=OLD_PATH).update(task_path=NEW_PATH)


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0025_tombstone_fingerprint"),
        ("django_tasks_database", "0021_conditional_partial_index_ordering"),
    ]

    operations = [migrations.RunPython(rename_jobs, migrations.RunPython.noop)]
