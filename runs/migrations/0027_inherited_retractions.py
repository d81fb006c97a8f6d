"""In 0.1.0, a fuller copy took over its import's retraction without being marked as that."""

from django.db import migrations
from django.db.models import Exists, OuterRef


def mark_inherited_retractions(apps, schema_editor):
    runs = apps.get_model("runs", "Run").objects
    # The copy has the very time at which the import's own runs were retracted.
    times = runs.filter(retracted_with_import=True).values("retracted_at")
    thinner = runs.filter(origin=OuterRef("origin"), completeness__lt=OuterRef("completeness"))
    copies = runs.exclude(origin="").filter(Exists(thinner), retracted_at__in=times)
    copies.update(retracted_with_import=True)


class Migration(migrations.Migration):
    dependencies = [("runs", "0026_moved_jobs")]

    operations = [migrations.RunPython(mark_inherited_retractions, migrations.RunPython.noop)]
