import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from runs.actions.import_job import work_on
from runs.actions.imports import create_remote_import
from runs.management.commands.ingest import ACTOR
from runs.management.outages import explaining_outages
from runs.management.progress import ProgressBars
from runs.management.schema import require_schema
from runs.models import Import
from runs.sync.feeds import FEEDS


class Command(BaseCommand):
    help = "Fetch feeds and publish what is new. Each sync shows in admin as an import."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("feeds", nargs="*", metavar="FEED", help=f"Of: {', '.join(FEEDS)}. Default: all.")
        add("--preview", action="store_true", help="Leave each for a curator to publish in admin.")
        add("--skip-invalid", action="store_true", help="Publish the rest despite errors.")

    @explaining_outages()
    def handle(self, *args: Any, **options: Any) -> None:
        if unknown := [name for name in options["feeds"] if name not in FEEDS]:
            raise CommandError(f"{unknown[0]!r} is not a feed. The feeds are: {', '.join(FEEDS)}.")
        require_schema()
        failed = [name for name in options["feeds"] or FEEDS if not self.sync(name, options)]
        if failed:
            raise CommandError(f"Nothing was published from: {', '.join(failed)}.")

    def sync(self, feed: str, options: dict[str, Any]) -> bool:
        batch = create_remote_import(
            feed,
            actor=ACTOR,
            approved=not options["preview"],
            skip_invalid=options["skip_invalid"],
        )
        with ProgressBars(options.get("stderr") or sys.stderr) as progress:
            work_on(batch.id, batch.attempt, progress)
        batch.refresh_from_db()
        state = batch.get_state_display().lower()
        if batch.state not in (Import.State.PUBLISHED, Import.State.PREVIEW):
            self.stderr.write(f"{feed}: import {batch.id} {state}. {batch.outcome}")
            return False
        runs = batch.report["runs"]
        self.stdout.write(
            f"{feed}: import {batch.id} {state}; runs: {runs['new']:,} new, {runs['known']:,} known"
        )
        return True
