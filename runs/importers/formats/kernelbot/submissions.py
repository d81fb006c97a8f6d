"""What KernelBot's rows and popcorn's output share: cases, scores and runners."""

import re
from collections.abc import Iterator
from dataclasses import replace

from runs.importers.results.builder import Builder, Code, Method, Result
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import stated
from runs.manifests.problems import Where
from runs.policy.gpus import known_device
from runs.policy.names import readable_name

TIMED_MODES = ("benchmark", "leaderboard")
_HARNESS = "KernelBot"
_SCORE_NOTES = "The board's mean or geometric mean of its cases, or its only case."
_RUNNER = re.compile(r"(?P<device>[A-Za-z]+\d+[A-Z]*)(x(?P<count>\d{1,2}))?(_.*)?")
_FLEETS = {"MI300": "MI300X"}


def submission(where: Where, board: str, code: Code, mode: str, date: Node | None) -> Result:
    """What all of a submission's results have in common."""
    method = Method(_HARNESS, "mean", notes=f"Run in {mode} mode.")
    return Result(where, board, method, code, comparator="kernelbot_eval", date=date)


def on_runner(result: Result, label: str) -> Result:
    """A label names a fleet, and not always its GPU."""
    match = _RUNNER.fullmatch(label)
    device, count = None, None
    if match:
        device = known_device(_FLEETS.get(match["device"], match["device"]))
        count = int(match["count"]) if match["count"] else None
    hardware = stated({"formFactor": f"runner:{label}" if label else "", "count": count})
    return replace(result, gpu=device.product if device else "", hardware=hardware)


def on_system(result: Result, system: Node) -> Result:
    count, torch = system["device_count"].count() or 1, system["torch"].text("")
    return replace(
        result,
        gpu=system["gpu"].text(""),
        hardware={"count": count} if count > 1 else {},
        software={"framework": {"name": "PyTorch", "version": torch}} if torch else {},
    )


def case(common: Result, spec: Node, figure: Figure | None, error: str = "") -> Result:
    """Without a figure, one whose output was wrong."""
    parameters = {}
    for part in filter(str.strip, spec.text().split(";")):
        name, colon, value = (each.strip() for each in part.partition(":"))
        if not (name and colon) or name in parameters:
            raise spec.wrong("must be `name: value` parts joined by semicolons")
        parameters[name] = value
    result = replace(common, where=spec.where, parameters=parameters)
    if figure:
        return replace(result, figures=[figure])
    return replace(result, status="incorrect_numerical", log=error)


def cases(common: Result, result_map: Node) -> Iterator[Result]:
    """The count may exceed the cases present, and the dataset pads with nulls."""
    for key, spec in result_map.pairs():
        if not spec or not re.fullmatch(r"benchmark\.\d+\.spec", key):
            continue
        names = ("status", "error", "mean", "runs", "std", "best", "worst")
        of = {name: result_map[key.removesuffix("spec") + name] for name in names}
        if of["status"].text("pass") != "pass":
            yield case(common, spec, None, of["error"].content())
        elif of["mean"]:
            others = {"std": of["std"], "minimum": of["best"], "maximum": of["worst"]}
            spread = {statistic: node.amount() for statistic, node in others.items()}
            figure = Figure(of["mean"].positive(), "ns", "mean", of["runs"].count(), spread)
            yield case(common, spec, figure)
        else:  # A case's spec is written before it runs.
            yield replace(case(common, spec, None), status="runtime_error")


def whole(common: Result, score: Node | None, status: str = "runtime_error") -> Result:
    """The submission over all of its board's cases: its score, or without one its failure."""
    result = replace(
        common,
        method=Method(_HARNESS, "reported", notes=_SCORE_NOTES),
        qualifiers={"cases": "all"},
        title=f"{readable_name(common.name or common.benchmark)}: score over all cases",
    )
    if score is None:
        return replace(result, status=status)
    figure = Figure(score.positive(), "s", "reported", metric="score", keeps_unit=True)
    return replace(result, figures=[figure])


def add_all(results: list[Result], builder: Builder) -> None:
    """Adds the results of one submission."""
    if not results:
        builder.bundle.skip("submission that was not timed")
    for result in results:
        with builder.bundle.collecting():
            builder.add(result)
