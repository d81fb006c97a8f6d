from argparse import ArgumentParser
from importlib.util import find_spec
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import FAILED, PrintingCommand, add_server_options, connect
from kernelindex.client.connection import ServerError


class Command(PrintingCommand):
    help = "Offer a server to a coding agent as read-only MCP tools, over standard input."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_server_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if find_spec("mcp") is None:
            message = "This needs the mcp extra: pip install 'kernelindex[mcp]'"
            raise CommandError(message, returncode=FAILED)
        try:
            server = connect(options)
        except ServerError as error:
            raise CommandError(str(error), returncode=FAILED) from None
        # An agent would take a long wait for a hang, and can ask again by itself.
        server.patience_seconds = 0
        # Here, since it is optional and takes seconds to import.
        from kernelindex.client.agent import agent_server

        agent_server(server).run("stdio")
