from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import ClientCommand
from kernelindex.client.connection import Connection
from kernelindex.client.uploads import add_file_arguments, upload


class Command(ClientCommand):
    help = "Send result files to a server's curators, to be published."
    needs_token = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_arguments(parser)
        parser.add_argument("--no-logs", action="store_true", help="Leave logs out.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        leave_out_logs = "true" if options["no_logs"] else "false"
        sent = upload(server, "/submissions", options, leave_out_logs=leave_out_logs)
        if options["json"]:
            self.print_json(sent)
        else:
            self.say(f"Submission {sent['id']} is {sent['state']}. Follow it at {sent['url']}")
