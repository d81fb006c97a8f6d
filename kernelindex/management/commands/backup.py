from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from kernelindex import backups
from runs.actions.writing import Refused
from runs.management.outages import explaining_outages
from runs.management.whole_file import replacing


class Command(BaseCommand):
    help = "Write the whole site, accounts and original files included, to one private file."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="Such as site.backup.")

    @explaining_outages()
    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with replacing(Path(options["file"]), mode=0o600) as stream:
                rows = backups.save(stream)
        except Refused as refusal:
            raise CommandError(str(refusal)) from None
        self.stdout.write(f"Wrote {rows:,} rows to {options['file']}.")
