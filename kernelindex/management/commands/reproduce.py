import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, connect
from kernelindex.client.connection import Connection, ServerError, run_path
from kernelindex.client.fetching import Fetched, fetch_run
from kernelindex.client.measuring import MeasuringCommand, has_failure
from kernelindex.measure.code import Code, as_python_reads, require_python
from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.outcomes import Outcome, outcomes_of
from runs.importers.formats.measure import specs
from runs.importers.formats.measure.schema import Measurement, without_source
from runs.manifests import kinds
from runs.policy import measuring, reproductions
from runs.policy.noise import Reading
from runs.policy.units import format_ratio, format_value

_QUESTION = "This code will run with your rights, in no sandbox. Run it? [y/N] "


class Command(MeasuringCommand):
    help = (
        "Fetch a run's problem and code, measure them here, and set the result beside the listed "
        "one.\nExits 0 if the code passes, 1 if it fails, and 2 if nothing could be measured."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("run", metavar="RUN", help="A digest, 8 digits of it, or an address.")
        add("--yes", action="store_true", help="Run the code that is shown without asking.")
        add("--post", action="store_true", help="File the result as a note, with a personal token.")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.explaining_errors(options):
            server = connect(options)
            is_its_case = not options["axes"].strip() and not options["tolerance"]
            if options["post"] and not server.token:
                wanted = f"a personal token from {server.server}/account"
                raise ServerError(f"For --post, set KERNELINDEX_TOKEN to {wanted}.")
            if options["post"] and not is_its_case:
                raise CannotMeasure(
                    "A note is about the run's own case, so --post takes no --axes or --tolerance."
                )
            with tempfile.TemporaryDirectory(prefix="kernelindex-") as scratch:
                fetched = self.fetch(server, options["run"], Path(scratch))
                record, obstacles = self.measure(fetched, options)
            answer = self.as_json(record, obstacles) | {"comparison": None, "note": None}
            if not options["json"]:
                self.describe(record)
            if is_its_case:
                answer["comparison"] = self.compare(fetched, record, options)
            if options["post"]:
                answer["note"] = self.post(server, fetched, record, options)
        if options["json"]:
            self.print_json(answer)
        if has_failure(record):
            raise CommandError("The code failed here.", returncode=ANSWER_IS_NO)

    def fetch(self, server: Connection, run: str, scratch: Path) -> Fetched:
        try:
            fetched = fetch_run(server, run, scratch)
        except (KeyError, TypeError) as error:
            raise ServerError(server.not_understood()) from error
        has_case = fetched.problem and fetched.problem.workloads
        if fetched.missing or not has_case or not fetched.code:
            lines = ["This run cannot be reproduced.", *fetched.cautions, *fetched.obstacles]
            raise CannotMeasure("\n".join(lines))
        require_python(fetched.code)
        return fetched

    def measure(self, fetched: Fetched, options: dict[str, Any]) -> tuple[Measurement, list[str]]:
        problem, code = fetched.problem, fetched.code
        assert problem is not None
        assert code is not None
        device = self.open_device(options)
        candidates = [] if fetched.is_of_the_reference else [code]
        self.show([problem.reference, *candidates], fetched.cautions, options)
        if not options["yes"] and not self.is_confirmed():
            raise CannotMeasure("Nothing was run. Answer y, or give --yes, to run that code.")
        as_listed = {
            "compile": options["compile"] or code.interface == measuring.COMPILED,
            "tolerance": options["tolerance"] or fetched.limit,
        }
        return self.measured(problem, candidates, device, options | as_listed)

    def show(self, codes: list[Code], cautions: list[str], options: dict[str, Any]) -> None:
        tell = self.warn if options["json"] else self.say
        for code in codes:
            for path, text in code.files.items():
                tell(f"==> {code.name}: {path} <==")
                for line in as_python_reads(text).expandtabs(4).splitlines():
                    tell(f"| {line}")
                tell("")
        for caution in cautions:
            tell(caution)

    def is_confirmed(self) -> bool:
        self.stdout.flush()
        self.stderr.write(_QUESTION, style_func=str, ending="")
        self.stderr.flush()
        return bool(sys.stdin) and sys.stdin.readline().strip().lower() in ("y", "yes")

    def compare(
        self, fetched: Fetched, record: Measurement, options: dict[str, Any]
    ) -> dict[str, Any]:
        run = fetched.run
        assert run is not None
        spec, outcome = run["manifest"]["run"]["spec"], _outcome_of(fetched, record)
        protocol = specs.digest_of_spec(kinds.PROTOCOL, specs.protocol_spec(record["device"]))
        listed, device = _listed_time(run), run["hardware"] and run["hardware"]["name"]
        comparison = reproductions.compare(
            listed,
            outcome.time,
            band=run["cohort"]["noiseBand"],
            listed_device=device,
            device=record["device"]["name"],
            same_protocol=protocol == spec["protocolDigest"],
        )
        speedup = reproductions.listed_speedup(spec)
        if not options["json"]:
            own_speedup = outcome.speedup.value if outcome.speedup else None
            self.say()
            self.table(
                ("", "time", "speedup", "device"),
                [
                    _row("Listed", listed, speedup, device),
                    _row("Here", outcome.time, own_speedup, record["device"]["name"]),
                ],
            )
            self.say(comparison.sentence)
        figures = {"listedNanoseconds": listed and listed.value, "listedSpeedup": speedup}
        return {"run": run["run"]["digest"], **comparison._asdict(), **figures}

    def post(
        self, server: Connection, fetched: Fetched, record: Measurement, options: dict[str, Any]
    ) -> Any:
        assert fetched.run is not None
        route = f"{run_path(fetched.run['run']['id'])}/attestations"
        note = server.post(route, {"measurement": without_source(record)})
        if not options["json"]:
            state = "waits for a curator" if note["state"] == "pending" else f"is {note['state']}"
            self.say(f"Your note {state}. Its place is {note['url']}")
        return note


def _outcome_of(fetched: Fetched, record: Measurement) -> Outcome:
    """The reference comes first, then the run's code, and its compiled rival last."""
    results = next(outcomes_of(record)).results
    assert fetched.code is not None
    if fetched.code.interface == measuring.COMPILED:
        return results[-1]
    return results[0 if fetched.is_of_the_reference else 1]


def _listed_time(run: dict[str, Any]) -> Reading | None:
    primary = run["primary"]
    if not primary or run["run"]["status"] != "passed":
        return None
    spread = primary["uncertainty"] or {}
    reading = Reading(primary["value"], spread.get("low"), spread.get("high"))
    return reproductions.listed_time(reading, primary["unit"])


def _row(label: str, time: Reading | None, speedup: float | None, device: str) -> list[Any]:
    shown = format_value(time.value, "ns") if time else None
    return [label, shown, format_ratio(speedup) if speedup else None, device]
