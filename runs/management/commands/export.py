from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from runs.archive.exporting import export_to
from runs.management.outages import explaining_outages
from runs.management.schema import require_schema
from runs.management.whole_file import replacing


class Command(BaseCommand):
    help = "Write the public record as a catalog export (Zstandard-compressed JSON Lines)."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="Such as catalog.jsonl.zst.")

    @explaining_outages()
    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        with replacing(Path(options["file"])) as stream:
            lines = export_to(stream)
        self.stdout.write(f"Wrote {lines:,} lines to {options['file']}.")
