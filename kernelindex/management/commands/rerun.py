import json
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from kernelindex import env
from kernelindex.client.benchmarking import CommandFailed, measure
from kernelindex.client.columns import in_columns
from kernelindex.client.connection import Connection, ServerError, run_path
from kernelindex.client.machine import detect
from runs.importers.bundle import Bundle
from runs.importers.options import ReadOptions
from runs.importers.readings.proposal import outline_lines, proposal_of
from runs.management.arguments import add_reading_arguments, read_options, save_reading
from runs.manifests.problems import InvalidInput, printable

MOST_TIMES = 100
_GOING_ON = (
    "This goes on with the proposed reading. A result counts only if it has the run's own code, "
    "workload and protocol."
)
_NO_RESULT = (
    "It reported no failed result, so the fault may be in the command or on this machine: "
    "read its output above. With --dry-run, a try sends nothing."
)


class Command(BaseCommand):
    help = "On an approved runner: run a benchmark command several times and upload the results."
    requires_system_checks = []
    typed_command: Sequence[str] = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.usage = "%(prog)s RUN [options] -- COMMAND...\n       %(prog)s --list [options]"
        add = parser.add_argument
        add(
            "words",
            nargs="*",
            metavar="RUN COMMAND",
            help="{output} in COMMAND is a file to write.",
        )
        add("--server", default=env.text("KERNELINDEX_URL"), metavar="URL")
        add(
            "--token",
            default="",
            help="The runner's token; better kept in KERNELINDEX_RUNNER_TOKEN.",
        )
        add("--list", action="store_true", help="Show the queue for this runner's hardware.")
        add("--times", type=int, default=5, help="Repetitions; 5 or more give an interval.")
        add("--output", type=Path, metavar="PATH", help="The file or folder that COMMAND writes.")
        add_reading_arguments(parser)
        add("--dry-run", action="store_true", help="Print the upload in place of sending it.")

    def run_from_argv(self, argv: list[str]) -> None:
        # Argparse cannot take positionals on both sides of options, so COMMAND is split off.
        cut = argv.index("--") if "--" in argv else len(argv)
        self.typed_command = argv[cut + 1 :]
        super().run_from_argv(argv[:cut])

    def handle(self, *args: Any, **options: Any) -> None:
        token = options["token"] or env.text("KERNELINDEX_RUNNER_TOKEN")
        if not token:
            raise CommandError("Set KERNELINDEX_RUNNER_TOKEN to the token that a curator issued.")
        try:
            server = Connection(options["server"], token)
            # Also proves the token before any time is spent measuring.
            queue = server.get("/reruns/queue")
            if options["list"]:
                self.show_queue(queue)
            else:
                self.rerun(server, options)
        except (ServerError, InvalidInput) as error:
            raise CommandError(str(error)) from None

    def show_queue(self, queue: dict[str, Any]) -> None:
        rows = [(run["id"], run["implementation"], run["operation"] or "") for run in queue["runs"]]
        for line in in_columns(rows):
            self.stdout.write(line)
        if not queue["runs"]:
            self.stdout.write(printable(f"Nothing is queued for {queue['hardware']}."))

    def rerun(self, server: Connection, options: dict[str, Any]) -> None:
        words = [*options["words"], *self.typed_command]
        if len(words) < 2:
            raise CommandError("Give the run, then --, then the benchmark command.")
        if not 1 <= options["times"] <= MOST_TIMES:
            raise CommandError(f"--times must be from 1 to {MOST_TIMES}.")
        path = run_path(server.get(run_path(words[0]))["run"]["id"])
        upload = self.measured(words[1:], options)
        if options["dry_run"]:
            self.stdout.write(json.dumps(upload, indent=2))
            return
        answer = server.post(f"{path}/reruns", upload)
        state = f"{answer['evidence']}, and disputed" if answer["disputed"] else answer["evidence"]
        self.stdout.write(printable(f"{answer['rerun']['summary']} The run is {state}."))

    def measured(self, command: list[str], options: dict[str, Any]) -> dict[str, Any]:
        machine = detect()
        facts = {"gpu": machine.gpus[0]} if len(machine.gpus) == 1 else {}
        given = read_options(options)
        reading = replace(given, facts={**facts, **given.facts}, limits=settings.LIMITS)
        show = partial(self.show_reading, given=reading, path=options["save_reading"])
        repetitions, failure = [], ""
        try:
            for number in range(1, options["times"] + 1):
                self.stderr.write(f"Repetition {number} of {options['times']}", style_func=str)
                on_read = show if number == 1 else None
                repetitions.append(measure(command, options["output"], reading, on_read))
        except CommandFailed as failed:
            failure = str(failed)
            if failed.results:
                repetitions.append(failed.results)
            else:
                self.stderr.write(f"{failure} {_NO_RESULT}", style_func=str)
        found = {"devices": [*machine.gpus, machine.cpu], "software": machine.software}
        return {"machine": found, "repetitions": repetitions, "failure": failure}

    def show_reading(self, bundle: Bundle, given: ReadOptions, path: Path | None) -> None:
        lines = save_reading(path, bundle.tables, given) if path else []
        proposal = proposal_of(bundle.tables, bundle.skipped)
        if proposal:
            lines += [*outline_lines(proposal), _GOING_ON]
        for line in lines:
            self.stderr.write(line, style_func=str)
