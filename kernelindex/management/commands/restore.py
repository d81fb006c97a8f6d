from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from kernelindex import backups
from runs.actions.writing import Refused
from runs.management.outages import explaining_outages


class Command(BaseCommand):
    help = "Fill an empty database, of either kind, from a file that `backup` wrote."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    @explaining_outages()
    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with open(options["file"], "rb") as stream:
                rows = backups.load(stream)
        except OSError as error:
            raise CommandError(f"Cannot read {options['file']}: {error.strerror}.") from None
        except Refused as refusal:
            raise CommandError(f"{options['file']} was not restored. {refusal}") from None
        self.stdout.write(f"Restored {rows:,} rows from {options['file']}.")
