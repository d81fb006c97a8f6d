"""What `measure` and `reproduce` share: their options, the measuring, and its table."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandError
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from kernelindex.client.command import FAILED, PrintingCommand, add_server_options
from kernelindex.client.connection import ServerError
from kernelindex.measure.code import Code
from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.outcomes import CaseOutcome, Outcome, outcomes_of
from kernelindex.measure.problems import Problem, parse_axes, with_axes
from runs.importers.formats.measure.schema import MARK, Measurement
from runs.importers.results.spelling import listed
from runs.management.progress import ProgressBars
from runs.management.whole_file import replacing
from runs.manifests.problems import InvalidInput, printable
from runs.policy import measuring
from runs.policy.floors import format_share
from runs.policy.units import format_ratio, format_value

if TYPE_CHECKING:
    from kernelindex.measure.devices import Cpu
    from kernelindex.measure.measuring import Settings

_NO_PYTORCH = (
    "Measuring needs PyTorch, which is not installed here. Install the build for your device "
    "(https://pytorch.org has the command), and then `pip install numpy safetensors`. In a "
    "checkout, `make setup-measure` does both."
)
_UNTRIED = (
    "Measuring on a GPU is untried: this code has only ever run on processors. Check it on your "
    "device with `kernelindex measure --self-test` before you trust a result."
)
# How far apart the ends of an interval are on a machine that is not quiet.
_UNSTEADY = 1.5


def _above_zero(text: str) -> float:
    number = float(text)
    if not math.isfinite(number) or not 1e-20 <= number <= 1e6:
        raise ArgumentTypeError(f"must be above zero and at most a million (found {text})")
    return number


def _spdx(text: str) -> str:
    try:
        return canonicalize_license_expression(text) if text else ""
    except InvalidLicenseExpression:
        raise ArgumentTypeError(f"must be an SPDX name, such as MIT (found {text!r})") from None


class MeasuringCommand(PrintingCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--axes", default="", metavar='"NAME=N ..."', help="One case in place of the others.")
        add("--device", default="", help="cpu, cuda or cuda:N. Default: a GPU if there is one.")
        add("--compile", action="store_true", help="Add torch.compile of the reference as a rival.")
        add("--tolerance", type=_above_zero, metavar="X", help="The relative error allowed.")
        add(
            "--timeout",
            type=_above_zero,
            default=300,
            metavar="SECONDS",
            help="For loading a kernel, and for each call. Default: 300.",
        )
        add("--project", default="", metavar="NAME", help="Whose kernels these are.")
        add(
            "--license",
            type=_spdx,
            default="",
            metavar="SPDX",
            help="Of the kernels and the problem, where a file has no SPDX line.",
        )
        add("--output", type=Path, metavar="FILE", help="Write the measurement, to publish it.")
        add_server_options(parser)
        super().add_arguments(parser)

    @contextmanager
    def explaining_errors(self, options: dict[str, Any]) -> Iterator[None]:
        try:
            yield
        except (CannotMeasure, InvalidInput, ServerError) as error:
            message = "\n".join(map(printable, str(error).splitlines()))
            if options["json"]:
                self.print_json({"device": None, "cases": [], "error": message})
            raise CommandError(message, returncode=FAILED) from None

    def open_device(self, options: dict[str, Any]) -> "Cpu":
        if not find_spec("torch"):
            raise CannotMeasure(_NO_PYTORCH)
        # Only now, since the other commands, and this one's help, must work without PyTorch.
        from kernelindex.measure.devices import Gpu, device_named

        device = device_named(options["device"])
        if isinstance(device, Gpu):
            self.warn(_UNTRIED)
        return device

    def settings_from(self, options: dict[str, Any]) -> "Settings":
        from kernelindex.measure.measuring import Settings

        project = " ".join(options["project"].split())[:200]
        return Settings(options["timeout"], options["tolerance"], project, options["license"])

    def measured(
        self, problem: Problem, candidates: Sequence[Code], device: "Cpu", options: dict[str, Any]
    ) -> tuple[Measurement, list[str]]:
        """The record, which is saved if that was asked, and why any case is not in it."""
        from kernelindex.measure.measuring import measure

        _check_output(options["output"])
        if options["axes"].strip():
            problem = with_axes(problem, parse_axes(options["axes"]))
        if options["compile"]:
            candidates = [*candidates, problem.compiled_reference]
        with ProgressBars(self.stderr) as progress:
            done = measure(problem, candidates, device, self.settings_from(options), progress)
        if done.record is None:
            raise CannotMeasure("\n".join(done.obstacles))
        for obstacle in done.obstacles:
            self.warn(f"Not measured: {obstacle}")
        if options["output"]:
            with replacing(Path(options["output"])) as stream:
                stream.write(json.dumps(done.record).encode() + b"\n")
        return done.record, done.obstacles

    def as_json(self, record: Measurement, obstacles: list[str]) -> dict[str, Any]:
        return {
            "device": record["device"]["name"],
            "cases": [case.as_json() for case in outcomes_of(record)],
            "notMeasured": obstacles,
        }

    def describe(self, record: Measurement) -> None:
        device, cases = record["device"], list(outcomes_of(record))
        software = ", ".join(f"{name} {version}" for name, version in device["software"].items())
        self.say(f"{record['problem']['name']} on {device['name']} ({software})")
        for case in cases:
            self.say()
            self._describe_case(case)
        if not any(result.share for case in cases for result in case.results):
            self.say()
            self.say("No share of the hardware's limit is given: none is known for this work here.")

    def _describe_case(self, case: CaseOutcome) -> None:
        has_share = any(result.share for result in case.results)
        heading = [listed(case.axes) or "one case", "time", "speedup", "95% interval", "verdict"]
        rows = [[*heading, "of the limit" if has_share else ""]]
        self.columns(rows + [_cells(result) for result in case.results])
        if has_share and case.floor:
            self.say(" ".join([f"The limit is {case.floor.basis}.", *case.floor.caveats]))
        time = case.results[0].time
        if time and time.low and time.high and time.high > _UNSTEADY * time.low:
            spread = " to ".join(format_value(end, "ns") for end in (time.low, time.high))
            self.say(f"The reference took from {spread}: something else may be using this device.")
        for result in case.results:
            if result.reason:
                self.say(f"{result.name} failed. {result.reason}")


def _cells(result: Outcome) -> list[str]:
    if result.time is None:
        return [f"  {result.name}", "-", "", "", "failed", ""]
    compared = ["", "", ""]
    if result.speedup:
        value, low, high = map(format_ratio, result.speedup)
        verdict = result.speedup.verdict.replace(measuring.TOO_CLOSE, "too close to call")
        compared = [value, f"{low} to {high}", verdict]
    share = format_share(result.share) if result.share else ""
    return [f"  {result.name}", format_value(result.time.value, "ns"), *compared, share]


def _check_output(output: str | Path | None) -> None:
    """Now, and not when the measuring is done."""
    if output is None:
        return
    path = Path(output)
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise InvalidInput.at("--output", f"must be a file in a folder that exists (found {path})")
    if path.is_file() and path.stat().st_size and not _is_measurement(path):
        raise InvalidInput.at("--output", f"would replace {path}, which is not a measurement")


def _is_measurement(path: Path) -> bool:
    with path.open("rb") as stream:
        return MARK.encode() in stream.read(1000)


def has_failure(record: Measurement) -> bool:
    results = (result for case in record["cases"] for result in case["results"])
    return any(result["status"] != "passed" for result in results)
