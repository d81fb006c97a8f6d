import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from runs.actions.export import export_to
from runs.management.schema import require_schema


class Command(BaseCommand):
    help = "Write the public record as a catalog export (Zstandard-compressed JSON Lines)."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="Such as catalog.jsonl.zst.")

    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        target = Path(options["file"]).resolve()
        if target.exists() and not target.is_file():
            raise CommandError(f"{options['file']} is not a regular file.")
        # An earlier export stays whole until the new one is.
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            with draft.open("wb") as stream:
                lines = export_to(stream)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        except OSError as error:
            raise CommandError(f"Cannot write {options['file']}: {error.strerror}.") from None
        finally:
            draft.unlink(missing_ok=True)
        self.stdout.write(f"Wrote {lines:,} lines to {options['file']}.")
