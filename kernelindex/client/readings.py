"""A command that reads result files: it shows how their tables were read, and saves that."""

from argparse import ArgumentParser
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kernelindex.client.command import PrintingCommand
from kernelindex.client.connection import Connection, ServerError
from kernelindex.client.uploads import upload
from runs.importers.reading import Input, read_bundle
from runs.importers.readings.proposal import GOING_ON, NOT_ACCEPTED, outline_lines
from runs.importers.readings.roles import described
from runs.management.arguments import (
    accepted_on_the_terminal,
    add_reading_arguments,
    can_ask,
    read_options,
    save_reading,
)


class ReadingCommand(PrintingCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        add_reading_arguments(parser)
        super().add_arguments(parser)

    def save_if_asked(self, options: dict[str, Any]) -> None:
        """The files are read here, so that a table with an open question is saved too."""
        if not options["save_reading"]:
            return
        inputs = [Input(path, path.name) for path in options["files"]]
        given = read_options(options)
        # A server may supply the date, and without one no row would be read.
        dated = {"observed_at": datetime.now(UTC).date().isoformat(), **given.facts}
        with read_bundle(inputs, replace(given, facts=dated)) as bundle:
            for warning in save_reading(options["save_reading"], bundle.tables, given):
                self.warn(f"warning: {warning}")

    def show_reading(self, answer: dict[str, Any]) -> None:
        for line in described(answer.get("columns", {})):
            self.warn(line)
        if answer.get("proposal"):
            for line in outline_lines(answer["proposal"]):
                self.warn(line)

    def go_on_with(self, answer: dict[str, Any]) -> None:
        """A command that stores nothing needs no acceptance."""
        self.show_reading(answer)
        if answer.get("proposal"):
            self.warn(GOING_ON)

    def send_to_read(
        self, server: Connection, route: str, options: dict[str, Any], **fields: str
    ) -> Any:
        self.save_if_asked(options)
        answer = upload(server, route, options, **fields)
        self.go_on_with(answer)
        return answer

    def send_to_store(
        self, server: Connection, route: str, options: dict[str, Any], **fields: str
    ) -> Any:
        """Raises ServerError if the reading has guesses and nobody accepts them."""
        self.save_if_asked(options)
        if options["accept"]:
            fields["accept"] = "true"
        try:
            answer = upload(server, route, options, **fields)
        except ServerError as error:
            if not error.problem.get("proposal"):
                raise
            self._ask_to_accept(error.problem["proposal"], options)
            return upload(server, route, options, **fields, accept="true")
        self.show_reading(answer)
        return answer

    def _ask_to_accept(self, proposal: dict[str, Any], options: dict[str, Any]) -> None:
        if options["json"]:
            self.print_json({"proposal": proposal})
        for line in outline_lines(proposal):
            self.warn(line)
        if not (can_ask(options) and accepted_on_the_terminal()):
            raise ServerError(NOT_ACCEPTED)
