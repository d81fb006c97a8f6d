import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, FAILED, ClientCommand
from kernelindex.client.connection import Connection, ServerError
from kernelindex.client.fetching import Fetched, fetch_any
from kernelindex.client.problem_folder import files_of, measure_command, write_folder
from runs.manifests.problems import InvalidInput
from runs.policy.names import slugify


class Command(ClientCommand):
    help = (
        "Write a problem, a run's code and a candidate to start from. Nothing is run.\n"
        f"Exits {ANSWER_IS_NO} if only a part can be had, and {FAILED} if nothing can."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("subject", metavar="RUN_OR_OPERATION", help="A digest, a slug or an address.")
        add("folder", nargs="?", type=Path, metavar="FOLDER", help="Default: the operation's slug.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="kernelindex-") as scratch:
                fetched = fetch_any(server, options["subject"], Path(scratch))
                files = files_of(fetched)
            folder = Path(options["folder"] or _default_folder(fetched))
            write_folder(files, folder)
        except (ServerError, InvalidInput) as error:
            if options["json"]:
                self.print_json({"folder": None, "files": [], "error": str(error)})
            raise
        can_measure = fetched.problem and not fetched.missing
        command = measure_command(fetched, folder) if can_measure else None
        if options["json"]:
            written = {"folder": str(folder) if files else None, "files": list(files)}
            told = {"missing": fetched.missing, "cautions": fetched.cautions}
            self.print_json(written | told | {"links": fetched.links, "command": command})
        else:
            for path in files:
                self.say(str(folder / path))
            for line in [*fetched.cautions, *fetched.obstacles]:
                self.say(line)
            if command:
                self.say("Nothing was run. Read the code, and then measure it with:")
                self.say(f"    {command}")
        if not files:
            raise CommandError("Nothing could be fetched.", returncode=FAILED)
        if fetched.missing:
            raise CommandError("Only a part could be fetched.", returncode=ANSWER_IS_NO)


def _default_folder(fetched: Fetched) -> str:
    """A site chooses its slugs, so one is made a slug again before it becomes a path."""
    parts = [fetched.operation["slug"]] if fetched.operation else []
    if fetched.run:
        parts.append(fetched.run["run"]["id"][:8])
    return slugify("-".join(parts), longest=240)
