import json
import re
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from runs.actions.ingest import STARTER, ingest
from runs.actions.publish import ImportReport
from runs.actions.publish.report import subject_words
from runs.actions.restore import restore
from runs.actions.writing import Refused
from runs.importers.options import ReadOptions
from runs.importers.reading import FORMATS, Input
from runs.importers.tabular.roles import columns_of, described, parse_columns
from runs.management.arguments import add_column_argument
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
    "only",
    "skip_invalid",
    "no_logs",
)


class Command(BaseCommand):
    help = "Read files, folders and archives as one batch, and publish it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="*", metavar="PATH_OR_URL")
        add("--starter", action="store_true", help="Take the starter data.")
        add("--public-catalog", action="store_true", help="Fetch the newest public export.")
        add("--dry-run", action="store_true", help="Report what would change; publish nothing.")
        add("--format", default="", metavar="NAME", help=f"One of: {', '.join(FORMATS)}.")
        add("--fact", action="append", default=[], metavar="NAME=VALUE", help="What a file omits.")
        add_column_argument(parser)
        add("--only", default="", metavar="PATTERN", help="Keep benchmarks whose names match.")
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
            if not (message := outage_message(error)):
                raise
            report = ImportReport(errors=[Problem.at("ingest", message)])
        if options["json"]:
            reading = {"formats": report.formats, "columns": columns_of(report.tables)}
            self.stdout.write(json.dumps(report.as_json() | reading))
        else:
            self.describe(report, options["dry_run"])
        tolerated = options["skip_invalid"] and any(report.totals.values())
        if report.errors and not tolerated:
            raise CommandError(f"{len(report.errors):,} error(s); nothing was published.")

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
        read_options = ReadOptions(
            options["format"],
            parse_facts(options["fact"]),
            options["only"],
            keep_logs=not options["no_logs"],
            limits=settings.LIMITS,
            memory_bytes=MEMORY_BYTES,
            columns=parse_columns(options["column"]),
        )
        require_schema()
        with (
            ProgressBars(options.get("stderr") or sys.stderr) as progress,
            fetched(remotes, progress) as downloads,
        ):
            if options["restore"]:
                return restore(inputs + downloads, actor=ACTOR, progress=progress)
            return ingest(
                inputs + downloads,
                actor=ACTOR,
                options=read_options,
                dry_run=options["dry_run"],
                skip_invalid=options["skip_invalid"],
                remote=" ".join(remotes),
                progress=progress,
            )

    def describe(self, report: ImportReport, dry_run: bool = False) -> None:
        for name, files in Counter(report.formats.values()).items():
            self.stdout.write(f"format: {name} ({files:,} file{'s' if files > 1 else ''})")
        for line in described(columns_of(report.tables)):
            self.stdout.write(line)
        for subject, counts in report.counts().items():
            if any(counts.values()) or (subject == "runs" and not report.errors):
                self.stdout.write(
                    f"{subject_words(subject)}: {counts['new']:,} new, {counts['known']:,} known"
                )
        for label, count in (("retracted", report.retracted), ("superseded", report.superseded)):
            if count:
                self.stdout.write(f"{label}: {count:,}")
        for reason, count in report.skipped.items():
            self.stdout.write(f"skipped: {count:,} × {reason}")
        for line in [*(f"warning: {text}" for text in report.warnings), *map(str, report.errors)]:
            self.stderr.write(line)
        if report.published and (any(report.new.values()) or report.retracted or report.superseded):
            self.stdout.write("Published.")
        elif report.published or not report.errors:
            self.stdout.write(
                "Dry run: nothing was published." if dry_run else "Nothing new to publish."
            )


def is_url(path: object) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", str(path)))


def parse_facts(pairs: list[str]) -> dict[str, str]:
    facts = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise InvalidInput.at(
                "--fact", f"must be NAME=VALUE, such as gpu=B200 (found {pair!r})"
            )
        facts[name.strip().lower().replace("-", "_")] = value.strip()
    return facts
