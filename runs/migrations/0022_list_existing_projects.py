from django.db import migrations, models


def list_existing_projects(apps, schema_editor):
    """What a site shows already stays where it is, until a curator decides otherwise."""
    runs = apps.get_model("runs", "Run").objects
    self_published = runs.filter(source__kind="project CI")
    apps.get_model("runs", "Project").objects.filter(
        models.Q(tracking__isnull=False) | models.Q(id__in=self_published.values("project"))
    ).update(is_listed=True)

    # Nothing says who sent an operation, so one that only tokens have measured counts as theirs.
    own = self_published.filter(operation=models.OuterRef("id")).order_by("id")
    others = runs.exclude(source__kind="project CI").filter(operation=models.OuterRef("id"))
    named_by_an_importer = apps.get_model("runs", "Operation").objects.filter(naming=1)
    named_by_an_importer.filter(models.Exists(own), ~models.Exists(others)).update(
        described_by=models.Subquery(own.values("project")[:1])
    )


class Migration(migrations.Migration):
    dependencies = [("runs", "0021_listing")]

    operations = [migrations.RunPython(list_existing_projects, migrations.RunPython.noop)]
