"""What the client's commands share: their options, their exit statuses and their output."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.management import BaseCommand, CommandError

from kernelindex import env
from kernelindex.client.columns import in_columns
from kernelindex.client.connection import Connection, ServerError
from runs.manifests.problems import InvalidInput, printable
from runs.policy.ranking import rank_text
from runs.policy.states import SELF_PUBLISHED
from runs.policy.units import format_value

# 1 is kept for an answer of "no", so that a script can tell it from a failure to ask.
ANSWER_IS_NO, FAILED, NOT_COMPARABLE = 1, 2, 3
_WIDEST_CELL = 90


class PrintingCommand(BaseCommand):
    """Whatever it prints may be a stranger's text, and so cannot steer the terminal."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print JSON, for scripts.")

    def say(self, text: str = "") -> None:
        self.stdout.write(printable(text))

    def warn(self, text: str) -> None:
        self.stderr.write(printable(text), style_func=str)

    def print_json(self, value: Any) -> None:
        self.stdout.write(json.dumps(value, indent=2))

    def columns(self, rows: Iterable[Sequence[str]]) -> None:
        for line in in_columns(rows):
            self.say(line)

    def table(self, heading: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Long cells are cut short, and None is a dash."""
        self.columns([_cell(value) for value in row] for row in (heading, *rows))


class ClientCommand(PrintingCommand):
    needs_token = False
    token_wanted = "a personal token from {server}/account"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_server_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            server = connect(options)
            if self.wants_token(options) and not server.token:
                wanted = self.token_wanted.format(server=server.server)
                raise ServerError(f"Set KERNELINDEX_TOKEN to {wanted}.")
            self.ask(server, options)
        except (ServerError, InvalidInput) as error:
            raise CommandError(str(error), returncode=FAILED) from None
        except (KeyError, TypeError) as error:
            raise CommandError(server.not_understood(), returncode=FAILED) from error

    def wants_token(self, options: dict[str, Any]) -> bool:
        return self.needs_token

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        raise NotImplementedError


class ProjectCommand(ClientCommand):
    needs_token = True
    token_wanted = "the project's token, from {server}/projects/SLUG/settings"


def add_server_options(parser: ArgumentParser) -> None:
    default = env.text("KERNELINDEX_URL")
    parser.add_argument(
        "--server", default=default, metavar="URL", help="Default: KERNELINDEX_URL."
    )
    parser.add_argument("--token", default="", help="Default: KERNELINDEX_TOKEN.")


def connect(options: dict[str, Any]) -> Connection:
    """With the token, if there is one: a private instance wants it for reading too."""
    return Connection(options["server"], options["token"].strip() or env.text("KERNELINDEX_TOKEN"))


def _cell(value: Any) -> str:
    text = "-" if value is None else printable(str(value))
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 1]}…"


def figure(row: dict[str, Any]) -> str:
    if row.get("status", "passed") != "passed" or row["value"] is None:
        return str(row["status"]).replace("_", " ")
    return format_value(row["value"], row["unit"])


def place_text(rank: int | None, size: int, reasons: list[str]) -> str:
    place = rank_text(rank, size, brief=True)
    return place if rank else f"{place}: {', '.join(reasons)}".replace("_", " ")


RUN_HEADING = ("run", "implementation", "result", "rank", "hardware", "evidence")


def run_cells(row: dict[str, Any]) -> tuple[Any, ...]:
    rank = place_text(row["rank"], row["groupSize"], row["ineligibleReasons"])
    marks = [mark for mark in ("flagged", "disputed", "exposed") if row[mark]]
    if row["selfPublished"]:
        marks.append(SELF_PUBLISHED.name)
    evidence = ", ".join([row["evidence"], *marks])
    return row["id"][:12], row["implementation"], figure(row), rank, row["hardware"], evidence
