import django.utils.timezone
from django.db import migrations, models

_COPY = (
    "INSERT INTO runs_newreplacement (run_id, batch_id, by_id) "
    "SELECT run_id, batch_id, by_id FROM runs_replacement ORDER BY run_id"
)
_COPY_BACK = (
    "INSERT INTO runs_replacement (run_id, batch_id, by_id) "
    "SELECT run_id, batch_id, by_id FROM runs_newreplacement "
    "WHERE id IN (SELECT MAX(id) FROM runs_newreplacement GROUP BY run_id)"
)


def _replacement_fields(run):
    key = models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )
    batch = models.ForeignKey(
        "runs.import", models.PROTECT, related_name="+", verbose_name="import"
    )
    return [
        ("id", key),
        ("batch", batch),
        ("run", models.ForeignKey(run, models.PROTECT, related_name="+")),
        ("by", models.ForeignKey(run, models.PROTECT, null=True, related_name="+")),
    ]


class Migration(migrations.Migration):
    dependencies = [("runs", "0023_ranges_and_repeats")]

    operations = [
        # Its run is no longer its key, and a new table is the plainest way to another one.
        migrations.CreateModel("NewReplacement", _replacement_fields("runs.run")),
        migrations.RunSQL(_COPY, _COPY_BACK),
        migrations.DeleteModel("Replacement"),
        migrations.RenameModel("NewReplacement", "Replacement"),
        migrations.CreateModel("ServingReplacement", _replacement_fields("runs.servingrun")),
        migrations.CreateModel(
            "SentForm",
            [
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("location", models.TextField(blank=True)),
                ("messages", models.JSONField(default=list)),
            ],
            options={"default_permissions": ()},
        ),
    ]
