from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery


def record_successors(apps, schema_editor):
    runs, events = (apps.get_model("runs", name).objects for name in ("Run", "AuditEvent"))
    superseding = events.filter(action="superseded")
    later = superseding.filter(run=OuterRef("run"), id__gt=OuterRef("id"))
    successor = Subquery(runs.filter(id=OuterRef("run")).values("superseded_by"))
    superseding.filter(~Exists(later)).update(other_run=successor)
    # Undoing a source's supersession used to leave its successor marked.
    runs.filter(
        ~Exists(events.filter(run=OuterRef("id"))),
        ~Exists(runs.filter(superseded_by=OuterRef("id"))),
        has_history=True,
    ).update(has_history=False)


class Migration(migrations.Migration):
    dependencies = [("runs", "0006_other_run")]
    operations = [migrations.RunPython(record_successors, migrations.RunPython.noop)]
