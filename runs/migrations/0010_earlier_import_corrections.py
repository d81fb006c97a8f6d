from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery


def record_earlier_corrections(apps, schema_editor):
    imports, runs, events, replacements = (
        apps.get_model("runs", name) for name in ("Import", "Run", "AuditEvent", "Replacement")
    )
    retracted = runs.objects.filter(batch=OuterRef("id"), retracted_with_import=True).order_by("id")
    imports.objects.filter(Exists(retracted)).update(
        retracted_at=Subquery(retracted.values("retracted_at")[:1]),
        retraction_reason=Subquery(retracted.values("retraction_reason")[:1]),
    )
    latest = events.objects.filter(run=OuterRef("id"), action="superseded").order_by("-id")
    # Where a curator retracted the successor and left it at that, later corrections leave it too.
    superseded = runs.objects.filter(superseded_by__retracted_with_import=False)
    by_imports = superseded.alias(actor=Subquery(latest.values("actor")[:1])).filter(
        actor="(source)"
    )
    replacements.objects.bulk_create(
        (
            replacements(run_id=run, by_id=by, batch_id=batch)
            for run, by, batch in by_imports.values_list(
                "id", "superseded_by", "superseded_by__batch"
            )
        ),
        batch_size=500,
    )


class Migration(migrations.Migration):
    dependencies = [("runs", "0009_import_corrections")]
    operations = [migrations.RunPython(record_earlier_corrections, migrations.RunPython.noop)]
