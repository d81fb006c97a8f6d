"""Queries that are compiled once. On a busy page, building SQL costs far more than running it."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model, QuerySet
from django.db.models.query import get_related_populators

M = TypeVar("M", bound=Model)
_FIRST_MARK = 2**31 - 10_000


class _Statement:
    """Django's own ModelIterable, with everything before the execution kept."""

    def __init__(self, build: Callable[..., QuerySet[Any]], types: tuple[type, ...]) -> None:
        marks = [kind(_FIRST_MARK + number) for number, kind in enumerate(types)]
        compiler: Any = build(*marks).query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, constants = compiler.as_sql()
        if missing := [mark for mark in marks if mark not in constants]:
            raise TypeError(
                f"{build.__name__} must pass each argument to its query as is: {missing}"
            )
        self.slots = [(marks.index(c) if c in marks else None, c) for c in constants]
        columns, own = compiler.select, compiler.klass_info["select_fields"]
        self.model, self.own = compiler.klass_info["model"], slice(own[0], own[-1] + 1)
        self.names = [column[0].target.attname for column in columns[self.own]]
        self.populators = get_related_populators(compiler.klass_info, columns, DEFAULT_DB_ALIAS)
        self.converters = compiler.get_converters([column[0] for column in columns])
        self.compiler = compiler

    def fetch(self, arguments: tuple[Any, ...]) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(
                self.sql, [c if slot is None else arguments[slot] for slot, c in self.slots]
            )
            rows = cursor.fetchall()
        found = []
        for row in self.compiler.apply_converters(rows, self.converters):
            found.append(self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[self.own]))
            for populator in self.populators:
                populator.populate(row, found[-1])
        return found


def prepared(build: Callable[..., QuerySet[M]]) -> Callable[..., list[M]]:
    """For a function that puts its integer and text arguments straight into a model queryset.

    It runs once, so it must not branch on them. Annotations and prefetches are not supported.
    """
    statement = lru_cache(maxsize=128)(lambda types: _Statement(build, types))

    @wraps(build)
    def fetch(*arguments: int | str) -> list[M]:
        return statement(tuple(map(type, arguments))).fetch(arguments)

    return fetch
