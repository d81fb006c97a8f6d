from django.db import migrations, models


def leave_room_for_rewrites(apps, schema_editor):
    """Adding the column below writes the table again, with this room on every page."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("ALTER TABLE runs_standing SET (fillfactor = 45)")


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_run_run_disputed")]

    operations = [
        migrations.RemoveIndex(model_name="standing", name="standing_order"),
        migrations.RunPython(leave_room_for_rewrites, migrations.RunPython.noop),
        migrations.AddField(
            model_name="standing",
            name="block",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.F("position") / 32,
                output_field=models.IntegerField(),
            ),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(fields=["group", "block"], name="standing_blocks"),
        ),
        # A planner that knows nothing of the new column would sort whole groups.
        migrations.RunSQL("ANALYZE runs_standing", migrations.RunSQL.noop),
    ]
