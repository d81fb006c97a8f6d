import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0018_claims_and_webhook_owners'),
    ]

    operations = [
        migrations.CreateModel(
            name='Acceptance',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.FloatField()),
                ('note', models.TextField()),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Rename',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_confirmed', models.BooleanField(default=False)),
            ],
        ),
        migrations.RemoveIndex(
            model_name='series',
            name='series_order',
        ),
        migrations.AddField(
            model_name='point',
            name='former',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.series'),
        ),
        migrations.AddField(
            model_name='point',
            name='upload',
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='point',
            name='later_uploads',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='series',
            name='is_dropped',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='step',
            name='former',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.series'),
        ),
        migrations.AddField(
            model_name='step',
            name='is_drift',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='step',
            name='passing',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='step',
            name='stands',
            field=models.BooleanField(default=True),
        ),
        migrations.AddIndex(
            model_name='series',
            index=models.Index(fields=['project', 'branch', 'is_dropped', '-prominence', 'id'], name='series_list'),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='commit',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.commit'),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='previous',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.commit'),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='series',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='acceptances', to='runs.series'),
        ),
        migrations.AddField(
            model_name='step',
            name='acceptance',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='steps', to='runs.acceptance'),
        ),
        migrations.AddField(
            model_name='rename',
            name='former',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='rename', to='runs.series'),
        ),
        migrations.AddField(
            model_name='rename',
            name='series',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='renames', to='runs.series'),
        ),
    ]
