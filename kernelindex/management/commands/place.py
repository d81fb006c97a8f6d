from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, FAILED, NOT_COMPARABLE, ClientCommand
from kernelindex.client.connection import Connection, run_path
from kernelindex.client.gate import judge
from kernelindex.client.placing import describe_check
from kernelindex.client.readings import ReadingCommand


class Command(ReadingCommand, ClientCommand):
    help = "Print where a local result would rank, or gate a CI job on it. Nothing is stored."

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
            describe_check(self, check)
            for each in judged:
                self.say(each.summary)
        verdicts = {each.verdict for each in judged}
        if obstacle:
            raise CommandError(obstacle, returncode=FAILED)
        if "slower" in verdicts:
            raise CommandError("The result is slower.", returncode=ANSWER_IS_NO)
        if "not_comparable" in verdicts:
            raise CommandError("The result is not comparable.", returncode=NOT_COMPARABLE)


def _obstacle(check: dict[str, Any], *, gating: bool) -> str:
    if check["errors"]:
        return f"{len(check['errors']):,} error(s) in the file."
    if not check["runs"]:
        return "The file holds no run."
    if gating and check["totalRuns"] > len(check["runs"]):
        return "The file holds too many runs to judge. Narrow it with --only."
    return ""
