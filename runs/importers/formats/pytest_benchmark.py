"""pytest-benchmark's JSON. A test states facts about itself in `extra_info`."""

import re
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.builder import UNCHECKED, Builder, Code, Method, Result
from runs.importers.results.facts import PROVENANCE, fact
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, documents, json_with_keys
from runs.importers.results.spelling import names_a_device, stated, token

_STATISTICS = {"mean": "mean", "std": "stddev", "minimum": "min", "maximum": "max"}
_STATISTICS |= {"p25": "q1", "p75": "q3"}
_SETTINGS = {"warmup": "Warmed up first.", "disable_gc": "Garbage collection off."}


def _plain(value: Any) -> Any:
    """An object that could not be saved appears as its repr, with an address that varies."""
    if not isinstance(value, str) or not value.startswith("UNSERIALIZABLE["):
        return value
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", value.removeprefix("UNSERIALIZABLE[")[:-1])
    named = re.fullmatch(r"<(?:function|built-in function|class) '?([\w.]+)'?>", text)
    return named[1] if named else text


def _cpu(machine: Node) -> str:
    cpu = machine["cpu"]
    name = cpu["brand_raw"] or cpu["brand"]
    return name.text("") or f"Unnamed {machine['machine'].text('')} CPU"


def _software(machine: Node, extra: Node) -> dict[str, Any]:
    libraries = {token(name): version.text("") for name, version in extra["libraries"].pairs()}
    libraries["python"] = machine["python_version"].text("")
    return {"operatingSystem": machine["system"].text(""), "libraries": stated(libraries)}


def _code(name: str, path: str, extra: Node, commit_info: Node) -> Code:
    facts = {key: extra[key].text("") for key in PROVENANCE}
    facts["source"] = extra["source"].content()
    commit = commit_info["id"].text("")
    if facts["version"] or not re.fullmatch(r"[0-9a-f]{40}", commit):
        commit = ""
    elif commit_info["dirty"].flag():
        facts["version"], commit = f"{commit[:12]} with uncommitted changes", ""
    project = commit_info["project"].text("")
    return Code(name, commit=commit, language="python", path=path, default_project=project, **facts)


def _result(row: Node, report: Node) -> Result:
    name = row["name"].text()
    test_id, _, case = row["fullname"].text(name).partition("[")
    path, _, function = test_id.partition("::") if "::" in test_id else ("", "", test_id)
    parameters = {key: _plain(value.value) for key, value in row["params"].pairs()}
    if case and not parameters:
        parameters["case"] = case.removesuffix("]")
    chosen = next((key for key in ("impl", "implementation") if key in parameters), None)
    implementation = function
    if chosen:
        implementation = str(parameters.pop(chosen))
    stats, extra, options = row["stats"], row["extra_info"], row["options"]
    others = {statistic: stats[key].amount() for statistic, key in _STATISTICS.items()}
    said = [extra[key] for key in ("gpu", "gpu_name", "device_name", "device")]
    places = [each.text("") for each in said if isinstance(each.value, str)]
    on_cpu = "cpu" in [each.lower() for each in (*places, str(parameters.get("device")))]
    return Result(
        row.where,
        row["group"].text(function),
        Method(
            "pytest-benchmark",
            "median",
            token(options["timer"].text("harness_reported")),
            report["version"].text(""),
            " ".join(text for key, text in _SETTINGS.items() if options[key].value),
        ),
        # Only the file's name: the folders depend on where pytest was started.
        _code(implementation, re.split(r"[/\\]", path)[-1], extra, report["commit_info"]),
        parameters,
        family=extra["family"].text(""),
        other_names=[name],
        figures=[
            Figure(stats["median"].positive(), "s", "median", stats["rounds"].count(), others)
        ],
        comparator=token(extra["comparator"].text(UNCHECKED)),
        gpu="" if on_cpu else next(filter(names_a_device, places), ""),
        cpu=_cpu(report["machine_info"]),
        ran_on_cpu=on_cpu,
        software=_software(report["machine_info"], extra),
        date=report["datetime"],
    )


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "pytest-benchmark")
    for report in documents(files, bundle):
        with bundle.collecting():
            for row in report["benchmarks"].required().items():
                with bundle.collecting():
                    result = _result(row, report)
                    builder.add(result)
                    assumed = not (result.gpu or result.ran_on_cpu or fact(bundle, "gpu"))
                    if assumed and re.search("cuda|gpu", row["name"].text(), re.I):
                        bundle.warn(
                            f"{row.where.file} names no GPU, so its results are filed under its "
                            "CPU, though some test names mention one. Import those tests on "
                            "their own, with --only and --fact gpu."
                        )


def recognises(file: InputFile) -> bool:
    return json_with_keys(file, "benchmarks") and (
        json_with_keys(file, "machine_info") or json_with_keys(file, "fullname", "stats")
    )


FORMAT = Format("pytest-benchmark", "pytest-benchmark JSON", recognises, read, ("gpu", *PROVENANCE))
