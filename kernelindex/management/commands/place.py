from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import (
    ANSWER_IS_NO,
    FAILED,
    NOT_COMPARABLE,
    ClientCommand,
    figure,
    place_text,
)
from kernelindex.client.connection import Connection, run_path
from kernelindex.client.gate import judge
from kernelindex.client.readings import ReadingCommand


class Command(ReadingCommand, ClientCommand):
    help = "Print where a local result would rank, or gate a CI job on it. Nothing is stored."
    needs_token = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--fail-if-slower-than",
            action="append",
            default=[],
            metavar="RUN",
            help=f"Exit {ANSWER_IS_NO} if really slower, and {NOT_COMPARABLE} if not comparable.",
        )
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        # First, so that a mistyped run does not use up a check.
        baselines = [server.get(run_path(ref)) for ref in options["fail_if_slower_than"]]
        check = self.send_to_read(server, "/check", options)
        obstacle = _obstacle(check, gating=bool(baselines))
        judged = [] if obstacle else [j for run in baselines for j in judge(check["runs"], run)]
        if options["json"]:
            self.print_json(check | {"gate": [each._asdict() for each in judged]})
        else:
            self.describe(check)
            for each in judged:
                self.say(each.summary)
        verdicts = {each.verdict for each in judged}
        if obstacle:
            raise CommandError(obstacle, returncode=FAILED)
        if "slower" in verdicts:
            raise CommandError("The result is slower.", returncode=ANSWER_IS_NO)
        if "not_comparable" in verdicts:
            raise CommandError("The result is not comparable.", returncode=NOT_COMPARABLE)

    def describe(self, check: dict[str, Any]) -> None:
        for error in check["errors"]:
            self.warn(f"{error['where']}: {error['message']}")
        for warning in check["warnings"]:
            self.warn(f"warning: {warning}")
        for found in check["looksPrivate"]:
            self.warn(f"warning: this looks private, and a submission would publish it: {found}")
        if rows := check["runs"]:
            heading = ("implementation", "operation", "workload", "hardware", "result", "rank")
            cells = [(*(row[key] for key in heading[:4]), figure(row), _rank(row)) for row in rows]
            self.table(heading, cells)
        for row in rows:
            for flag in row["flags"]:
                self.say(f"{row['implementation']} is flagged: {flag['message']}")
        if rows and check["totalRuns"] > len(rows):
            self.say(f"These are {len(rows):,} of its {check['totalRuns']:,} runs.")


def _obstacle(check: dict[str, Any], *, gating: bool) -> str:
    if check["errors"]:
        return f"{len(check['errors']):,} error(s) in the file."
    if not check["runs"]:
        return "The file holds no run."
    if gating and check["totalRuns"] > len(check["runs"]):
        return "The file holds too many runs to judge. Narrow it with --only."
    return ""


def _rank(row: dict[str, Any]) -> str:
    place = place_text(row["rank"], row["groupSize"], row["ineligibleReasons"])
    if row["known"]:
        return f"{place} (already listed)"
    return place if row["groupUrl"] else f"{place} (new group)"
