from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import RUN_HEADING, ClientCommand, run_cells
from kernelindex.client.connection import Connection
from runs.policy.permalinks import bare_ref


class Command(ClientCommand):
    help = "Compare two to eight runs on a server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("runs", nargs="+", metavar="RUN")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        result = server.get("/compare", run=[bare_ref(ref) for ref in options["runs"]])
        if options["json"]:
            self.print_json(result)
            return
        self.say(result["subject"])
        self.say(" ".join([result["summary"], *result["caveats"]]))
        self.say()
        self.table(RUN_HEADING, map(run_cells, result["runs"]))
        if result["differences"]:
            self.say()
            self.table(
                ("differs in", *(run["id"][:12] for run in result["runs"])),
                [(each["label"], *each["texts"]) for each in result["differences"]],
            )
