from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0016_board_index'),
    ]

    operations = [
        migrations.AddField(
            model_name='boardrow',
            name='solved',
            field=models.TextField(default='{}'),
        ),
    ]
