import json
import re
import sys
from argparse import ArgumentParser
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from runs.actions.ingest import STARTER, ingest
from runs.actions.publish import ImportReport
from runs.actions.publish.report import subject_words
from runs.actions.restore import restore
from runs.actions.writing import Refused
from runs.importers.reading import Input
from runs.importers.readings.proposal import GOING_ON, NOT_ACCEPTED, outline_lines, outline_of
from runs.importers.readings.roles import columns_of, described
from runs.management.arguments import (
    accepted_on_the_terminal,
    add_accept_argument,
    add_reading_arguments,
    can_ask,
    read_options,
    save_reading,
)
from runs.management.outages import outage_message
from runs.management.progress import ProgressBars
from runs.management.schema import require_schema
from runs.manifests.limits import MIB
from runs.manifests.problems import InvalidInput, Problem
from runs.sync.feeds import PUBLIC_CATALOG, fetched

ACTOR = "(command line)"
# Unlike a worker, the command gives its memory back when it ends.
MEMORY_BYTES = 160 * MIB
NOT_WITH_RESTORE = (
    "starter",
    "dry_run",
    "format",
    "fact",
    "column",
    "reading",
    "save_reading",
    "only",
    "skip_invalid",
    "no_logs",
)


class Command(BaseCommand):
    help = "Read files, folders and archives as one batch, and publish it."
    requires_system_checks = []
    is_unaccepted = is_reading_described = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="*", metavar="PATH_OR_URL")
        add("--starter", action="store_true", help="Take the starter data.")
        add("--public-catalog", action="store_true", help="Fetch the newest public export.")
        add("--dry-run", action="store_true", help="Report what would change; publish nothing.")
        add_reading_arguments(parser)
        add_accept_argument(parser)
        add("--skip-invalid", action="store_true", help="Publish the rest despite errors.")
        add("--no-logs", action="store_true", help="Leave logs out.")
        add("--restore", action="store_true", help="Rebuild an empty site from its own export.")
        add("--json", action="store_true", help="Print the report as one JSON object.")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            report = self.run(options)
        except InvalidInput as failure:
            report = ImportReport(errors=failure.problems)
        except Refused as refusal:
            report = ImportReport(errors=[Problem.at("command line", str(refusal))])
        except Exception as error:
            message = outage_message(error)
            if not message:
                raise
            report = ImportReport(errors=[Problem.at("ingest", message)])
        if options["json"]:
            reading = {"formats": report.formats, "columns": columns_of(report.tables)}
            self.stdout.write(
                json.dumps(report.as_json() | reading | {"proposal": report.proposal})
            )
        else:
            self.describe(report, options)
        tolerated = options["skip_invalid"] and any(report.totals.values())
        if report.errors and not tolerated:
            raise CommandError(f"{len(report.errors):,} error(s); nothing was published.")
        if self.is_unaccepted:
            raise CommandError(NOT_ACCEPTED)

    def accepts(
        self, report: ImportReport, options: dict[str, Any], progress: ProgressBars
    ) -> bool:
        is_accepted: bool = options["accept"]
        if not is_accepted and can_ask(options):
            progress.close()
            self.describe_reading(report, with_groups=True)
            is_accepted = accepted_on_the_terminal()
        self.is_unaccepted = not is_accepted
        return is_accepted

    def run(self, options: dict[str, Any]) -> ImportReport:
        remotes = [PUBLIC_CATALOG] if options["public_catalog"] else []
        remotes += filter(is_url, options["paths"])
        inputs = [STARTER] if options["starter"] else []
        inputs += [Input(Path(path), str(path)) for path in options["paths"] if not is_url(path)]
        if not inputs and not remotes:
            message = "give at least one path or URL, --starter or --public-catalog"
            raise InvalidInput.at("command line", message)
        if options["restore"] and (others := [name for name in NOT_WITH_RESTORE if options[name]]):
            raise InvalidInput.at("--restore", f"cannot go with --{others[0].replace('_', '-')}")
        reading = replace(
            read_options(options),
            keep_logs=not options["no_logs"],
            limits=settings.LIMITS,
            memory_bytes=MEMORY_BYTES,
        )
        require_schema()
        with (
            ProgressBars(options.get("stderr") or sys.stderr) as progress,
            fetched(remotes, progress) as downloads,
        ):
            if options["restore"]:
                return restore(inputs + downloads, actor=ACTOR, progress=progress)
            report = ingest(
                inputs + downloads,
                actor=ACTOR,
                options=reading,
                dry_run=options["dry_run"],
                skip_invalid=options["skip_invalid"],
                accepts=partial(self.accepts, options=options, progress=progress),
                remote=" ".join(remotes),
                progress=progress,
            )
        if options["save_reading"]:
            report.warnings += save_reading(options["save_reading"], report.tables, reading)
        return report

    def describe_reading(self, report: ImportReport, with_groups: bool) -> None:
        if self.is_reading_described:
            return
        self.is_reading_described = True
        for name, files in Counter(report.formats.values()).items():
            self.stdout.write(f"format: {name} ({files:,} file{'s' if files > 1 else ''})")
        for line in described(columns_of(report.tables)):
            self.stdout.write(line)
        outline = outline_of(report.tables, report.skipped) if with_groups else None
        skipped = (f"skipped: {count:,} × {reason}" for reason, count in report.skipped.items())
        lines = outline_lines(outline) if outline else skipped
        for line in lines:
            self.stdout.write(line)

    def describe(self, report: ImportReport, options: dict[str, Any]) -> None:
        dry_run = options["dry_run"]
        self.describe_reading(report, with_groups=dry_run or bool(report.proposal))
        for subject, counts in report.counts().items():
            if any(counts.values()) or (subject == "runs" and not report.errors):
                self.stdout.write(
                    f"{subject_words(subject)}: {counts['new']:,} new, {counts['known']:,} known"
                )
        for label, count in (("retracted", report.retracted), ("superseded", report.superseded)):
            if count:
                self.stdout.write(f"{label}: {count:,}")
        for line in [*(f"warning: {text}" for text in report.warnings), *map(str, report.errors)]:
            self.stderr.write(line)
        if report.published and (any(report.new.values()) or report.retracted or report.superseded):
            self.stdout.write("Published.")
        elif report.published or not (report.errors or self.is_unaccepted):
            if dry_run and report.proposal and not options["accept"]:
                self.stdout.write(GOING_ON)
            self.stdout.write(
                "Dry run: nothing was published." if dry_run else "Nothing new to publish."
            )


def is_url(path: object) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", str(path)))
