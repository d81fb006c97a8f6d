import sys
from typing import Any

from django.core.management import BaseCommand, CommandError

from runs.actions.verify import differences
from runs.management.outages import explaining_outages
from runs.management.progress import ProgressBars
from runs.management.schema import require_schema
from runs.models import Manifest


class Command(BaseCommand):
    help = "Recompute every digest, group and rank, and name what differs."
    requires_system_checks = []

    @explaining_outages()
    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        found = 0
        with ProgressBars(options.get("stderr") or sys.stderr) as progress:
            for difference in differences(progress):
                self.stdout.write(difference)
                found += 1
        if found:
            raise CommandError(f"{found:,} difference(s).")
        self.stdout.write(
            f"No differences in {Manifest.objects.count():,} manifests or what follows from them."
        )
