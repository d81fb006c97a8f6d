import django.utils.timezone
from django.db import migrations, models

_SET_ASIDE = (
    "INSERT INTO runs_keptreplacement (run_id, batch_id, by_id) "
    "SELECT run_id, batch_id, by_id FROM runs_replacement"
)
_PUT_BACK = (
    "INSERT INTO runs_replacement (run_id, batch_id, by_id) "
    "SELECT run_id, batch_id, by_id FROM runs_keptreplacement"
)
# The earlier table holds one row for each run.
_PUT_BACK_LATEST = (
    f"{_PUT_BACK} WHERE id IN (SELECT MAX(id) FROM runs_keptreplacement GROUP BY run_id)"
)
_KEPT_FIELDS = [
    ("id", models.BigAutoField(primary_key=True)),
    ("run_id", models.BigIntegerField()),
    ("batch_id", models.BigIntegerField()),
    ("by_id", models.BigIntegerField(null=True)),
]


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
        # Its run is no longer its key, so the table is made anew. Renaming a second one into its
        # place would have Django 6.1 rename permissions too, which may clash with existing ones.
        migrations.CreateModel("KeptReplacement", _KEPT_FIELDS),
        migrations.RunSQL(_SET_ASIDE, _PUT_BACK_LATEST),
        migrations.DeleteModel("Replacement"),
        migrations.CreateModel("Replacement", _replacement_fields("runs.run")),
        migrations.RunSQL(f"{_PUT_BACK} ORDER BY run_id", f"{_SET_ASIDE} ORDER BY id"),
        migrations.DeleteModel("KeptReplacement"),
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
