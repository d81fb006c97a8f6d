from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import ClientCommand
from kernelindex.client.connection import Connection
from kernelindex.client.readings import ReadingCommand
from runs.management.arguments import add_accept_argument


class Command(ReadingCommand, ClientCommand):
    help = "Send result files to a server's curators, to be published."
    needs_token = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_accept_argument(parser)
        parser.add_argument("--no-logs", action="store_true", help="Leave logs out.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        leave_out_logs = "true" if options["no_logs"] else "false"
        sent = self.send_to_store(server, "/submissions", options, leave_out_logs=leave_out_logs)
        for warning in sent["warnings"]:
            self.warn(f"warning: {warning}")
        if options["json"]:
            self.print_json(sent)
        else:
            self.say(f"Submission {sent['id']} is {sent['state']}. Follow it at {sent['url']}")
