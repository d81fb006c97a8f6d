"""Lets a caller see which columns a change alters, so that it can show them beforehand."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


class Altered(NamedTuple):
    pk: Any
    column: str
    before: Any
    after: Any


# By model, in the order in which they were stored.
Log = dict[Any, list[Altered]]
_log: ContextVar[Log | None] = ContextVar("log", default=None)


@contextmanager
def watching() -> Iterator[Log]:
    log: Log = defaultdict(list)
    token = _log.set(log)
    try:
        yield log
    finally:
        _log.reset(token)


def note(model: Any, altered: Iterable[Altered]) -> None:
    """Give it a generator, which costs nothing while nobody watches."""
    log = _log.get()
    if log is not None:
        log[model].extend(each for each in altered if each.before != each.after)
