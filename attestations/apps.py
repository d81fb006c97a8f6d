from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AttestationsConfig(AppConfig):
    name = "attestations"
    verbose_name = "Community"

    def ready(self) -> None:
        from attestations import roles

        post_migrate.connect(roles.install, sender=self)
