from django.db import migrations, models


def number_uploads(apps, schema_editor):
    """Each upload made one import."""
    runs = apps.get_model("runs", "Run").objects.filter(id=models.OuterRef("run"))
    apps.get_model("runs", "Point").objects.update(upload=models.Subquery(runs.values("batch")))


class Migration(migrations.Migration):
    dependencies = [("runs", "0019_steps_renames_and_uploads")]

    operations = [migrations.RunPython(number_uploads, migrations.RunPython.noop)]
