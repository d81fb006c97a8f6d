from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0022_list_existing_projects'),
    ]

    operations = [
        migrations.AddField(
            model_name='comparisongroup',
            name='listed_kernels',
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name='run',
            name='maximum',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='run',
            name='minimum',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='servingrun',
            name='median',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='servingrun',
            name='repeats',
            field=models.IntegerField(null=True),
        ),
    ]
