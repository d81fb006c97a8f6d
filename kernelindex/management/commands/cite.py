from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import ClientCommand
from kernelindex.client.connection import Connection, run_path


class Command(ClientCommand):
    help = "Print a run's citation as text, BibTeX or CSL-JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", metavar="RUN")
        parser.add_argument("--format", choices=("text", "bibtex", "csl"), default="text")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        forms = server.get(f"{run_path(options['run'])}/cite")
        if options["format"] == "csl":
            self.print_json(forms["csl"])
        elif options["json"]:
            self.print_json(forms)
        else:
            for line in forms[options["format"]].split("\n"):
                self.say(line)
