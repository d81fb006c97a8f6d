from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, NOT_COMPARABLE, ProjectCommand
from kernelindex.client.connection import Connection
from kernelindex.client.readings import ReadingCommand

_HEADING = ("operation", "case", "before", "after", "change", "verdict")
_FAILURES = {
    "slower": ("A result is slower.", ANSWER_IS_NO),
    "failed": ("A case failed.", ANSWER_IS_NO),
    "not_comparable": ("A result is not comparable.", NOT_COMPARABLE),
}


class Command(ReadingCommand, ProjectCommand):
    help = (
        "Set local results against a branch's history, and fail on a slowdown. Nothing is stored.\n"
        f"Exits {ANSWER_IS_NO} if a case is slower or failed, {NOT_COMPARABLE} if not comparable."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--against", default="", metavar="BRANCH", help="Default: the project's, or main.")
        add("--threshold", default="", metavar="PERCENT", help="The least change that counts.")
        add("--markdown", action="store_true", help="For a pull request or a job summary.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        threshold = str(options["threshold"]).strip().removesuffix("%")
        report = self.send_to_read(
            server, "/history/report", options, against=options["against"], threshold=threshold
        )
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
            if named := [row for row, case in paired if case["verdict"] != "unchanged"]:
                self.table(_HEADING, named)
            for note in report["notes"]:
                self.say(note)
        if failure := _FAILURES.get(report["verdict"]):
            raise CommandError(failure[0], returncode=failure[1])
