import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, connect
from kernelindex.client.connection import ServerError
from kernelindex.client.measuring import MeasuringCommand, has_failure
from kernelindex.client.placing import describe_check
from kernelindex.client.uploads import send_form
from kernelindex.measure.built_in import BUILT_IN
from kernelindex.measure.code import read_candidate
from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.problems import read_problem
from runs.importers.formats.measure.schema import Measurement, without_source
from runs.importers.listings import split
from runs.management.progress import ProgressBars


class Command(MeasuringCommand):
    help = (
        "Check kernels against a problem's reference, and time them in turn on this machine.\n"
        "Exits 0 if all pass, 1 if one fails, and 2 if nothing could be measured."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "problem",
            nargs="?",
            metavar="PROBLEM",
            help="A built-in problem, a folder with definition.json, or a KernelBench file.",
        )
        add(
            "candidates",
            nargs="*",
            metavar="CANDIDATE",
            help="FILE.py with `run` or `ModelNew`, FILE.py:FUNCTION, or a solution.json.",
        )
        add("--list", action="store_true", help="Name the built-in problems.")
        add("--self-test", action="store_true", help="Check that this device catches misreporting.")
        super().add_arguments(parser)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # So that options may stand between the problem and its candidates.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        with self.explaining_errors(options):
            if options["list"]:
                self.list_problems(options)
            elif options["self_test"]:
                self.self_test(options)
            elif options["problem"]:
                self.measure(options)
            else:
                raise CannotMeasure(
                    "Name a problem, then your kernels. --list has the built-in ones."
                )

    def list_problems(self, options: dict[str, Any]) -> None:
        if options["json"]:
            self.print_json({"problems": [each.definition() for each in BUILT_IN.values()]})
            return
        for problem in BUILT_IN.values():
            self.say(f"{problem.name}: {problem.description}")
            self.say(f"    {problem.signature}")
        self.say("Tensors are bf16 unless marked. --axes sets any of the sizes.")

    def self_test(self, options: dict[str, Any]) -> None:
        device = self.open_device(options)
        from kernelindex.measure.self_test import self_test

        with ProgressBars(self.stderr) as progress:
            findings = self_test(device, self.settings_from(options), progress)
        rows = [
            {
                "kernel": finding.trial.description,
                "must": finding.trial.must.value,
                "right": finding.is_right,
                "outcome": finding.words,
            }
            for finding in findings
        ]
        name, wrong = device.describe()["name"], [row for row in rows if not row["right"]]
        if options["json"]:
            self.print_json({"device": name, "trials": rows})
        else:
            for row in rows:
                mark = "ok " if row["right"] else f"NOT OK, it must {row['must']}."
                self.say(f"{mark} {row['kernel']}: {row['outcome']}")
            self.say(f"On {name}, {len(rows) - len(wrong)} of {len(rows)} ended as they must.")
        if wrong:
            raise CommandError("Do not trust times from this device.", returncode=ANSWER_IS_NO)

    def measure(self, options: dict[str, Any]) -> None:
        device = self.open_device(options)
        problem = read_problem(options["problem"], on_cpu=device.where.type == "cpu")
        candidates = [
            read_candidate(argument, prefers_model=problem.definition is None)
            for argument in options["candidates"]
        ]
        record, obstacles = self.measured(problem, candidates, device, options)
        if not options["json"]:
            self.describe(record)
        check = self.check_with_site(record, options) if options["server"] else None
        if options["json"]:
            self.print_json(self.as_json(record, obstacles) | {"check": check})
        self.say_what_would_be_public(record, options)
        if has_failure(record):
            raise CommandError("A kernel failed.", returncode=ANSWER_IS_NO)
        if obstacles:
            raise CommandError("A case could not be measured.", returncode=ANSWER_IS_NO)

    def check_with_site(self, record: Measurement, options: dict[str, Any]) -> Any:
        """A site that cannot say takes nothing away from the measurement."""
        content = json.dumps(without_source(record)).encode()
        try:
            check = send_form(connect(options), "/check", [], [("measurement.json", content)])
            if not options["json"]:
                self.say()
                self.say(f"Where it would rank on {options['server']}, which was sent no source:")
                describe_check(self, check)
        except (ServerError, KeyError, TypeError) as error:
            self.warn(f"warning: {options['server']} did not say where it would rank. {error}")
            return None
        return check

    def say_what_would_be_public(self, record: Measurement, options: dict[str, Any]) -> None:
        if options["output"]:
            self.warn(f"Wrote {options['output']}, for `submit`, `publish` or `ingest`.")
            for code in record["implementations"]:
                paths = ", ".join(path for path, _ in split(code["source"]["text"], code["path"]))
                if "license" in code:
                    self.warn(f"Publishing it makes {paths} public, under {code['license']}.")
        unlicensed = [code["name"] for code in record["implementations"] if "license" not in code]
        if unlicensed:
            self.warn(
                f"No licence is stated for {', '.join(unlicensed)}, so if this is published that "
                "source stays private, and nobody will be able to reproduce the run. Give "
                "--license SPDX, or put a line `# SPDX-License-Identifier: MIT` in the file."
            )
