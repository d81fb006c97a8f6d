"""The database's own refusal to change or delete a published manifest."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connections

TABLE = "runs_manifest"
_REFUSAL = "published manifests are append-only"

_INSTALL = {
    "sqlite": [
        *(
            f"CREATE TRIGGER IF NOT EXISTS manifest_no_{verb} BEFORE {verb} ON {TABLE} "
            f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
            for verb in ("update", "delete")
        ),
        # INSERT OR REPLACE deletes a row without firing the delete trigger.
        f"CREATE TRIGGER IF NOT EXISTS manifest_no_replace BEFORE INSERT ON {TABLE} "
        f"WHEN EXISTS (SELECT 1 FROM {TABLE} WHERE digest = NEW.digest) "
        f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END",
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION manifest_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation'; END $$",
        "CREATE OR REPLACE TRIGGER manifest_append_only "
        f"BEFORE UPDATE OR DELETE OR TRUNCATE ON {TABLE} EXECUTE FUNCTION manifest_refuse()",
    ],
}
_REMOVE = {
    "sqlite": [f"DROP TRIGGER IF EXISTS manifest_no_{v}" for v in ("update", "delete", "replace")],
    "postgresql": [f"DROP TRIGGER IF EXISTS manifest_append_only ON {TABLE}"],
}


def _execute(statements: dict[str, list[str]], using: str) -> None:
    connection = connections[using]
    if TABLE in connection.introspection.table_names():
        with connection.cursor() as cursor:
            for statement in statements[connection.vendor]:
                cursor.execute(statement)


def install(using: str = "default", **signal_arguments: Any) -> None:
    """Runs after every migrate, because SQLite drops a trigger when its table is rebuilt."""
    _execute(_INSTALL, using)


@contextmanager
def lifted(using: str = "default") -> Iterator[None]:
    """For emptying a test database."""
    _execute(_REMOVE, using)
    try:
        yield
    finally:
        install(using)
