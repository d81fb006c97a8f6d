import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def find_webhook_owners(apps, schema_editor):
    """A webhook is the maintainer's who last changed it, by the audit log.

    If that account no longer maintains the project, the address is kept and has no owner, so
    nothing is sent to it until a maintainer saves it.
    """
    trackings, redirects, events, maintainers = (
        apps.get_model("runs", name).objects.using(schema_editor.connection.alias)
        for name in ("Tracking", "SlugRedirect", "AuditEvent", "Maintainer")
    )
    changes = events.filter(action="history settings changed", subject__contains="webhook url")
    newest_first = list(changes.order_by("-id").values_list("subject", "actor"))
    for tracking in trackings.exclude(webhook_url="").select_related("project"):
        # An event's subject starts with the slug that the project had then.
        former = redirects.filter(kind="project", target_id=tracking.project_id)
        slugs = {tracking.project.slug, *former.values_list("slug", flat=True)}
        actors = [actor for subject, actor in newest_first if subject.partition(":")[0] in slugs]
        if actors:
            tracking.webhook_owner = maintainers.filter(
                project=tracking.project, account__username=actors[0], approved_at__isnull=False
            ).first()
            tracking.save(update_fields=["webhook_owner"])


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0017_board_row_solved'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Webhook',
            fields=[
            ],
            options={
                'proxy': True,
                'indexes': [],
                'constraints': [],
            },
            bases=('runs.tracking',),
        ),
        migrations.AddField(
            model_name='maintainer',
            name='decline_reason',
            field=models.TextField(blank=True, editable=False, verbose_name='last declined because'),
        ),
        migrations.AddField(
            model_name='maintainer',
            name='declined_at',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='maintainer',
            name='proposed_name',
            field=models.CharField(blank=True, editable=False, max_length=80),
        ),
        migrations.AddField(
            model_name='tracking',
            name='webhook_owner',
            field=models.ForeignKey(db_index=False, editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runs.maintainer'),
        ),
        migrations.AlterField(
            model_name='maintainer',
            name='project',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='maintainers', to='runs.project'),
        ),
        migrations.AddConstraint(
            model_name='maintainer',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('project__isnull', False), ('proposed_name', '')), models.Q(('approved_at', None), ('project', None), ('proposed_name__gt', '')), _connector='OR'), name='maintainer_has_project_or_proposal'),
        ),
        migrations.AddConstraint(
            model_name='maintainer',
            constraint=models.CheckConstraint(condition=models.Q(('approved_at', None), ('declined_at', None), _connector='OR'), name='maintainer_approved_or_declined'),
        ),
        migrations.RunPython(find_webhook_owners, migrations.RunPython.noop),
    ]
