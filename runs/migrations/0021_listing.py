import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0020_number_uploads'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='comparisongroup',
            name='group_by_share',
        ),
        migrations.AddField(
            model_name='comparisongroup',
            name='listed_leader',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.run'),
        ),
        migrations.AddField(
            model_name='comparisongroup',
            name='listed_share',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='comparisongroup',
            name='listed_size',
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name='hardware',
            name='unlisted_count',
            field=models.IntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name='operation',
            name='described_by',
            field=models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runs.project'),
        ),
        migrations.AddField(
            model_name='operation',
            name='is_listed',
            field=models.BooleanField(default=False, editable=False, verbose_name='listed'),
        ),
        migrations.AddField(
            model_name='operation',
            name='unlisted_count',
            field=models.IntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name='project',
            name='is_listed',
            field=models.BooleanField(default=False, editable=False, verbose_name='listed'),
        ),
        migrations.AddField(
            model_name='project',
            name='unlisted_count',
            field=models.IntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name='run',
            name='self_published',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='run',
            name='unlisted',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='source',
            name='unlisted_count',
            field=models.IntegerField(default=0, editable=False),
        ),
        migrations.AddIndex(
            model_name='comparisongroup',
            index=models.Index(condition=models.Q(('listed_share__isnull', False)), fields=['hardware', 'listed_share'], name='group_by_share'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('historical', False), ('unlisted', True)), fields=['group'], name='run_unlisted'),
        ),
    ]
