from django.db import models

# Raise it with any change to what `runs.derived` gives for the same manifests and corrections,
# and with a new pattern of credential.
RULES_VERSION = 12


class SiteState(models.Model):
    """One row. Writers lock it, and its token changes with everything that the public can see."""

    token = models.CharField(max_length=32)
    # Of the rules that the derived data follows. `migrate` recomputes it all if they are behind.
    rules_version = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.token


# Every request asks, so the query is built once.
_TOKENS = SiteState.objects.values_list("token", flat=True)


def current_token() -> str:
    """Empty until the first change."""
    tokens = list(_TOKENS.all())
    return tokens[0] if tokens else ""
