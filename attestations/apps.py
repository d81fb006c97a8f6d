from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_migrate, pre_delete


class AttestationsConfig(AppConfig):
    name = "attestations"
    verbose_name = "Community"

    def ready(self) -> None:
        from attestations import roles
        from attestations.actions.accounts import erase_contributions

        post_migrate.connect(roles.install, sender=self)
        pre_delete.connect(erase_contributions, sender=settings.AUTH_USER_MODEL)
