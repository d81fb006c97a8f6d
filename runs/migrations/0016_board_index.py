from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0015_project_history"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("historical", False)),
                fields=["hardware", "source", "-observed_at", "-id"],
                name="run_now_board",
            ),
        ),
    ]
