"""Queries that are built and planned once, which costs far more than running them."""

from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Model, QuerySet
from django.db.models.query import get_related_populators
from psycopg.sql import Literal

from runs.kept_plans import PreparingCursor

M = TypeVar("M", bound=Model)
T = TypeVar("T")
_FIRST_MARK = 2**31 - 10_000


def _literal(constant: Any) -> str:
    return Literal(constant).as_string(connection.connection)


def _cursor() -> CursorWrapper:
    """One that sends arguments apart from the text, so that the database keeps the plan."""
    if connection.vendor == "sqlite":
        return connection.cursor()
    connection.ensure_connection()
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with connection.wrap_database_errors:
        return wrap(cast(Any, PreparingCursor(connection.connection)))


class _Query:
    """Built with a mark in place of each argument, to find where that argument goes."""

    def __init__(self, build: Callable[..., QuerySet[Any, Any]], types: tuple[type, ...]) -> None:
        marks = [kind(_FIRST_MARK + number) for number, kind in enumerate(types)]
        self.compiler: Any = build(*marks).query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, constants = self.compiler.as_sql()
        if any(mark not in constants for mark in marks):
            raise TypeError(f"{build.__name__} must pass each argument to its query as it is.")
        self.slots = [(marks.index(c) if c in marks else None, c) for c in constants]
        if connection.vendor == "postgresql":
            # Constants are spelled out, so that a plan made once can use partial indexes.
            self.sql %= tuple(_literal(c) if at is None else f"${at + 1}" for at, c in self.slots)
            self.slots = [(at, None) for at in range(len(marks))]

    def rows(self, arguments: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        with _cursor() as cursor:
            cursor.execute(self.sql, [c if at is None else arguments[at] for at, c in self.slots])
            return cursor.fetchall()


class _ModelQuery(_Query):
    """Django's own ModelIterable, with everything before the execution kept."""

    def __init__(self, build: Callable[..., QuerySet[Any]], types: tuple[type, ...]) -> None:
        super().__init__(build, types)
        columns, info = self.compiler.select, self.compiler.klass_info
        own = info["select_fields"]
        self.model, self.own = info["model"], slice(own[0], own[-1] + 1)
        self.names = [column[0].target.attname for column in columns[self.own]]
        # The stubs describe a later Django, in which this takes another argument.
        populators_of: Any = get_related_populators
        self.populators = populators_of(info, columns, DEFAULT_DB_ALIAS)
        self.converters = self.compiler.get_converters([column[0] for column in columns])

    def instances(self, arguments: tuple[Any, ...]) -> list[Any]:
        found = []
        for row in self.compiler.apply_converters(self.rows(arguments), self.converters):
            found.append(self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[self.own]))
            for populator in self.populators:
                populator.populate(row, found[-1])
        return found


def prepared(build: Callable[..., QuerySet[M]]) -> Callable[..., list[M]]:
    """For a function that puts its integer and text arguments straight into a model queryset.

    It runs once, so it must not branch on them. Annotations and prefetches are not supported.
    """
    statement = lru_cache(maxsize=128)(lambda types: _ModelQuery(build, types))

    @wraps(build)
    def fetch(*arguments: int | str) -> list[M]:
        return statement(tuple(map(type, arguments))).instances(arguments)

    return fetch


def prepared_values(
    build: Callable[..., QuerySet[Any, Any]],
) -> Callable[..., list[tuple[Any, ...]]]:
    """The same for a `values_list` of integers and text, which need no conversion."""
    statement = lru_cache(maxsize=128)(lambda types: _Query(build, types))

    @wraps(build)
    def fetch(*arguments: int | str) -> list[tuple[Any, ...]]:
        return statement(tuple(map(type, arguments))).rows(arguments)

    return fetch


def padded(keys: Iterable[T]) -> list[T]:
    """Arguments for an `IN`, repeated up to one of a few lengths, as each length is a statement."""
    given, length = list(keys), 2
    while length < len(given):
        length *= 4
    return given + given[:1] * (length - len(given))
