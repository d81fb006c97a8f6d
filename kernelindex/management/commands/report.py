from argparse import ArgumentParser
from typing import Any
from urllib.parse import quote

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, NOT_COMPARABLE, ProjectCommand
from kernelindex.client.connection import Connection
from kernelindex.client.readings import ReadingCommand

_HEADING = ("operation", "case", "before", "after", "change", "verdict")
_FAILURES = {
    "slower": ("A result is slower.", ANSWER_IS_NO),
    "failed": ("A case failed, or its result is not plausible.", ANSWER_IS_NO),
    "not_comparable": ("A result is not comparable.", NOT_COMPARABLE),
    "missing": ("A case is missing.", NOT_COMPARABLE),
}


class Command(ReadingCommand, ProjectCommand):
    help = (
        "Set local results against a branch's history, and fail on a slowdown. Nothing is stored.\n"
        f"Exits {ANSWER_IS_NO} if a case is slower or failed, {NOT_COMPARABLE} if one is not "
        "comparable or missing."
    )
    token_wanted = f"{ProjectCommand.token_wanted}, or give --project SLUG"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--project", default="", metavar="SLUG", help="Needs no token on a public site.")
        add("--allow-missing", action="store_true", help="Pass even if cases have gone missing.")
        add("--against", default="", metavar="BRANCH", help="Default: the project's, or main.")
        add("--threshold", default="", metavar="PERCENT", help="The least change that counts.")
        add("--markdown", action="store_true", help="For a pull request or a job summary.")
        super().add_arguments(parser)

    def wants_token(self, options: dict[str, Any]) -> bool:
        return not options["project"]

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        threshold = str(options["threshold"]).strip().removesuffix("%")
        fields = {"against": options["against"], "threshold": threshold}
        if options["allow_missing"]:
            fields["allow_missing"] = "true"
        route = "/history/report"
        if options["project"]:
            route = f"/projects/{quote(options['project'], safe='', errors='replace')}/report"
        report = self.send_to_read(server, route, options, **fields)
        for warning in report["warnings"]:
            self.warn(f"warning: {warning}")
        rows = report.pop("rows")
        if options["json"]:
            self.print_json(report)
        elif options["markdown"]:
            for line in report["markdown"].splitlines():
                self.say(line)
        else:
            self.say(report["summary"])
            paired = zip(rows, report["cases"], strict=True)
            named = [
                row
                for row, case in paired
                if case["verdict"] != "unchanged" and not case["movedTogether"]
            ]
            if named:
                self.table(_HEADING, named)
            for note in report["notes"]:
                self.say(note)
        failure = _FAILURES.get(report["verdict"])
        if failure:
            raise CommandError(failure[0], returncode=failure[1])
