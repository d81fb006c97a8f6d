import json
from collections.abc import Iterator
from typing import IO, Any

from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from kernelindex.backups.tables import FORMAT, VERSION, Table, continue_after, parsers, tables_at
from runs.actions.writing import Refused
from runs.compression import zstd
from runs.db import bulk
from runs.manifests.limits import MIB

# `migrate` fills these, with ids that may differ from the backup's.
_SEEDED = ("auth_group_permissions", "auth_group", "auth_permission", "django_content_type")
_NOT_A_BACKUP = "This is not a file that `backup` wrote. For an export, use `ingest --restore`."
_DAMAGED = "The backup is damaged or incomplete"


def load(stream: IO[bytes]) -> int:
    """Fills an empty database in one transaction, and returns the number of rows."""
    with zstd.open(stream, "rt", encoding="ascii") as text:
        tables = _create_tables(_header(text))
        try:
            with transaction.atomic():
                _require_empty(tables)
                with connection.cursor() as cursor:
                    for name in _SEEDED:
                        cursor.execute(f"DELETE FROM {name}")
                rows = _fill(tables, text)
        except (EOFError, zstd.ZstdError, ValueError, LookupError, IntegrityError) as error:
            raise Refused(f"{_DAMAGED}: {error}") from None
    call_command("migrate", interactive=False, verbosity=0)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(connection.introspection.table_names())}")
    return rows


def _header(text: IO[str]) -> dict[str, Any]:
    try:
        header = json.loads(text.readline(MIB))
    except EOFError as error:
        raise Refused(f"{_DAMAGED}: {error}") from None
    except zstd.ZstdError as error:
        raise Refused(f"The file is damaged, or is not a backup: {error}") from None
    except ValueError:
        raise Refused(_NOT_A_BACKUP) from None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise Refused(_NOT_A_BACKUP)
    return header


def _create_tables(header: dict[str, Any]) -> dict[str, Table]:
    """As they were when the backup was made; later migrations then run on its rows."""
    executor = MigrationExecutor(connection)
    loader, wanted = executor.loader, {(app, name) for app, name in header["migrations"]}
    replaced = {key for squashed in loader.replacements.values() for key in squashed.replaces}
    if header["version"] > VERSION or wanted - set(loader.graph.nodes) - replaced:
        raise Refused(f"The backup is from a later release, {header['release']}. Upgrade first.")
    _require_empty(tables_at(loader, loader.applied_migrations))
    if set(loader.applied_migrations) - wanted:
        raise Refused(
            "The backup is from an earlier release, so it needs a database with no tables."
        )
    missing = wanted.intersection(loader.graph.nodes).difference(loader.applied_migrations)
    earlier = {parent.key for key in missing for parent in loader.graph.node_map[key].parents}
    executor.migrate(sorted(missing - earlier))
    return tables_at(loader, wanted)


def _require_empty(tables: dict[str, Table]) -> None:
    for name, table in tables.items():
        if name not in _SEEDED and table._base_manager.exists():
            raise Refused(f"A backup goes into an empty database, and this one has rows in {name}.")


def _fill(tables: dict[str, Table], text: IO[str]) -> int:
    rows = 0
    for heading, chunk in _chunks(text):
        if "rows" in heading:
            if heading["rows"] == rows and not text.read(1):
                return rows
            break
        table = tables[heading["table"]]
        if chunk:
            _insert(table, [dict(zip(heading["columns"], row, strict=True)) for row in chunk])
        elif heading["lastId"]:
            continue_after(table, heading["lastId"])
        rows += len(chunk)
    raise Refused(f"{_DAMAGED}: lines are missing, or were added.")


def _chunks(text: IO[str]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each heading alone, and then with its rows, about a MiB of them at a time."""
    heading: dict[str, Any] = {}
    chunk: list[Any] = []
    size = 0
    for line in iter(text.readline, ""):
        value = json.loads(line)
        if chunk and (size > MIB or isinstance(value, dict)):
            yield heading, chunk
            chunk, size = [], 0
        if isinstance(value, dict):
            yield (heading := value), []
        else:
            chunk.append(value)
            size += len(line)


def _insert(table: Table, rows: list[dict[str, Any]]) -> None:
    for name, parse in parsers(table).items():
        for row in rows:
            row[name] = None if row[name] is None else parse(row[name])
    try:
        bulk.insert(table, rows)
    except DataError as error:
        raise Refused(f"A row of {table._meta.db_table} does not fit here: {error}") from None
