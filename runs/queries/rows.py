"""Plain SQL for the busiest pages, where building a queryset with joins would cost the most.

Everything else uses querysets. Even `raw()` spends more on a run's columns than the database does.
"""

import json
from collections.abc import Callable, Collection
from datetime import UTC
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, models

from runs.db.plans import fetch_planned
from runs.models import Environment, Hardware, Manifest, Protocol, Source
from runs.models.manifest import Addressed
from runs.models.site_state import TOKEN_QUERY, note_token

M = TypeVar("M", bound=models.Model)
# What `Run.objects.with_setup()` fetches.
RUN_SETUP = (
    *("standing", "implementation", "project", "operation", "hardware", "source"),
    *("group", "group__workload", "group__protocol", "group__environment"),
)
# Long columns that no list shows.
UNLISTED = ("outline", "history", "bounds")
# Many runs link to each row of these, so they are kept and not joined.
_SHARED = (Source, Hardware, Protocol, Environment)
_MOST_KEPT = 500
_READERS: dict[type, Callable[[Any], Any]] = {
    models.JSONField: json.loads,
    models.DateTimeField: lambda at: at if at.tzinfo else at.replace(tzinfo=UTC),
}


class _Table(NamedTuple):
    path: str
    model: Any
    names: list[str]
    start: int
    key_at: int
    readers: list[tuple[int, Callable[[Any], Any]]]

    def instance(self, row: tuple[Any, ...], built: dict[tuple[str, Any], Any]) -> Any:
        """Rows that link to the same row share its instance."""
        key = self.path, row[self.start + self.key_at]
        if key[1] is not None and key not in built:
            values = list(row[self.start : self.start + len(self.names)])
            for at, read in self.readers:
                values[at] = values[at] and read(values[at])
            built[key] = self.model.from_db(DEFAULT_DB_ALIAS, self.names, values)
        return built.get(key)


@cache
def _statement(
    root: Any, links: tuple[str, ...], defer: tuple[str, ...]
) -> tuple[str, list[_Table], dict[str, Any]]:
    """The SQL up to WHERE, the tables that it reads, and the model of each shared link."""
    joined, shared, joins = {"": root}, {}, [f"{root._meta.db_table} main"]
    for link in links:
        path, _, name = link.rpartition("__")
        field, parent = joined[path]._meta.get_field(name), path or "main"
        model = field.related_model
        if model in _SHARED:
            shared[link] = model
            continue
        joined[link], own = model, field.column if field.concrete else "id"
        on = f'"{link}".{model._meta.pk.column} = "{parent}".{own}'
        joins.append(f'{model._meta.db_table} "{link}" ON {on}')
    columns, tables = [f"({TOKEN_QUERY})"], []
    for path, model in joined.items():
        fields = [field for field in model._meta.fields if field.name not in defer]
        readers = [(at, _READERS[type(f)]) for at, f in enumerate(fields) if type(f) in _READERS]
        names, key_at = [f.attname for f in fields], fields.index(model._meta.pk)
        tables.append(_Table(path, model, names, len(columns), key_at, readers))
        columns += [f'"{path or "main"}"."{field.column}"' for field in fields]
    return f"SELECT {', '.join(columns)} FROM {' LEFT JOIN '.join(joins)}", tables, shared


def select(
    model: type[M],
    condition: str,
    *values: Any,
    links: tuple[str, ...] = (),
    defer: tuple[str, ...] = (),
) -> list[M]:
    """`condition` is all that follows WHERE. It calls the model's table `main`.

    `links` are as for `select_related`, each after its parent, and name their tables.
    """
    statement, tables, shared = _statement(model, links, defer)
    rows = fetch_planned(f"{statement} WHERE {condition}", *values)
    if not rows:
        return []
    token, built = note_token(rows[0][0]), dict[tuple[str, Any], Any]()
    found = [{table.path: table.instance(row, built) for table in tables} for row in rows]
    for link in links:
        path, _, name = link.rpartition("__")
        pairs = [(each[path], each.get(link)) for each in found if each[path]]
        if link in shared:
            keys = [getattr(owner, f"{name}_id") for owner, _ in pairs]
            kept = _shared(token, shared[link], set(filter(None, keys)))
            pairs = [(owner, kept.get(key)) for (owner, _), key in zip(pairs, keys, strict=True)]
        for owner, linked in pairs:
            if linked is not None:
                setattr(owner, name, linked)
    return [each[""] for each in found]


def one_of(column: str, keys: Collection[Any]) -> str:
    """A condition that takes each of at most a page's keys as a value."""
    return f"{column} IN ({', '.join(['%s'] * len(keys))})"


def by_key(model: type[M], keys: Collection[Any], **options: Any) -> dict[Any, M]:
    condition = one_of(f"main.{model._meta.pk.column}", keys)
    return {row.pk: row for row in select(model, condition, *keys, **options)} if keys else {}


def attach_manifests(*rows: Addressed | None) -> None:
    manifests = by_key(Manifest, {row.digest for row in rows if row})
    for row in filter(None, rows):
        row.manifest = manifests[row.digest]


@lru_cache(maxsize=len(_SHARED))
def _kept(token: str, model: type[models.Model]) -> dict[int, Any]:
    return {}


def _shared(token: str, model: type[M], keys: Collection[int]) -> dict[int, M]:
    """As of the site's token, with their manifests. Other threads read them too: change none."""
    kept = _kept(token, model)
    found = {key: row for key in keys if (row := kept.get(key))}
    if missing := [key for key in keys if key not in found]:
        found |= by_key(model, missing, links=("manifest",) * issubclass(model, Addressed))
        if len(kept) > _MOST_KEPT:
            kept.clear()
        kept |= found
    return found
