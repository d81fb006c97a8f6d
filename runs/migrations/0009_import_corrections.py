import django.db.models.deletion
from django.db import migrations, models


def link(to, **options):
    return {"on_delete": django.db.models.deletion.PROTECT, "to": to, "related_name": "+"} | options


class Migration(migrations.Migration):
    dependencies = [("runs", "0008_rules_version_and_floors")]
    operations = [
        migrations.AddField(
            "import",
            "corrects",
            models.ForeignKey(
                **link("runs.import", blank=True, null=True, related_name="corrections")
            ),
        ),
        migrations.AddField("import", "retracted_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField(
            "import", "retraction_reason", models.TextField(blank=True, default="")
        ),
        migrations.CreateModel(
            "Replacement",
            [
                (
                    "run",
                    models.OneToOneField(**link("runs.run", primary_key=True, serialize=False)),
                ),
                ("batch", models.ForeignKey(**link("runs.import", verbose_name="import"))),
                ("by", models.ForeignKey(**link("runs.run", null=True))),
            ],
        ),
    ]
