from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from runs.actions.upgrade import migrations_pending, rules_are_behind


def require_schema() -> None:
    """Sets up an empty database. An existing one is upgraded only on request."""
    if not MigrationRecorder(connection).applied_migrations():
        call_command("migrate", verbosity=0)
    elif migrations_pending() or rules_are_behind():
        raise CommandError("The database is from an earlier release. Run `migrate` first.")
