from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection, models

# Raise it with any change to what `runs.derived` gives for the same manifests and corrections,
# and with a new pattern of credential.
RULES_VERSION = 9
# Every page asks, and building a queryset would cost the most.
TOKEN_QUERY = "SELECT token FROM runs_sitestate WHERE id = 1"
_seen: ContextVar[list[str] | None] = ContextVar("seen", default=None)


class SiteState(models.Model):
    """One row. Writers lock it, and its token changes with everything that the public can see."""

    token = models.CharField(max_length=32)
    # Of the rules that the derived data follows. `migrate` recomputes it all if they are behind.
    rules_version = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.token


@contextmanager
def one_token() -> Iterator[None]:
    """For inside a snapshot, where the token cannot change and so is read only once."""
    before = _seen.set([])
    try:
        yield
    finally:
        _seen.reset(before)


def note_token(token: str | None) -> str:
    """For a statement that fetched `TOKEN_QUERY` along with its rows."""
    if (seen := _seen.get()) is not None:
        seen[:] = [token or ""]
    return token or ""


def current_token() -> str:
    """Empty until the first change."""
    if seen := _seen.get():
        return seen[0]
    with connection.cursor() as cursor:
        cursor.execute(TOKEN_QUERY)
        return note_token((cursor.fetchone() or ("",))[0])
