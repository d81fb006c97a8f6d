from django.apps import AppConfig
from django.db.models.signals import post_migrate

from runs import triggers


class RunsConfig(AppConfig):
    name = "runs"
    verbose_name = "Index"

    def ready(self) -> None:
        post_migrate.connect(triggers.install, sender=self)
