from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_delete

from runs.db import triggers


class RunsConfig(AppConfig):
    name = "runs"
    verbose_name = "Index"

    def ready(self) -> None:
        # Django finds only the app's own admin module.
        import_module("runs.history.admin")
        import_module("runs.serving.admin")

        from runs.actions import export_job, upgrade, writing
        from runs.history.actions import maintaining

        post_migrate.connect(triggers.install, sender=self)
        post_migrate.connect(upgrade.apply_new_rules, sender=self)
        post_migrate.connect(export_job.schedule_if_behind, sender=self)
        pre_delete.connect(maintaining.forget_webhook_of, sender="runs.Maintainer")
        writing.changed.connect(export_job.schedule_export)
