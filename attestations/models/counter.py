from django.db import models


class RateCounter(models.Model):
    """One client's uses of one allowance. The key is a keyed hash, never an address."""

    key = models.CharField(max_length=64, primary_key=True)
    used = models.IntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
