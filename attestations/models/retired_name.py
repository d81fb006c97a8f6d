from django.db import models


class RetiredName(models.Model):
    """A deleted account's name, which nobody may take again. Only its hash is kept."""

    name_hash = models.CharField(max_length=64, primary_key=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name_hash
