"""pytest-benchmark's JSON. A test states facts about itself in `extra_info`."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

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
_OBJECT = re.compile(r"UNSERIALIZABLE\[.*( at 0x|<class )", re.S)
_IMPLEMENTATION = ("impl", "implementation")
_CALLED = ("fn", "f", "func", "function", "kernel", "backend", "provider", "method", "op")


class Test(NamedTuple):
    row: Node
    path: str
    function: str
    # What pytest shows in brackets.
    case: str
    parameters: dict[str, Any]

    @property
    def file_name(self) -> str:
        """The folders depend on where pytest was started."""
        return re.split(r"[/\\]", self.path)[-1]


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
    facts: dict[str, Any] = {key: extra[key].text("") for key in PROVENANCE}
    facts["source"] = extra["source"].content()
    commit = commit_info["id"].text("")
    if facts["version"] or not re.fullmatch(r"[0-9a-f]{40}", commit):
        commit = ""
    elif commit_info["dirty"].flag():
        facts["version"], commit = f"{commit[:12]} with uncommitted changes", ""
    project = commit_info["project"].text("")
    return Code(name, commit=commit, language="python", path=path, default_project=project, **facts)


def _test(row: Node) -> Test:
    test_id, _, case = row["fullname"].text(row["name"].text()).partition("[")
    path, _, function = test_id.partition("::") if "::" in test_id else ("", "", test_id)
    parameters = {key: _plain(value.value) for key, value in row["params"].pairs()}
    if case and not parameters:
        parameters["case"] = case.removesuffix("]")
    return Test(row, path, function, case.removesuffix("]"), parameters)


def _with_its_id(test: Test) -> Test:
    """Puts the part of the test's id that no plain parameter explains in place of its objects."""
    objects = [key for key, raw in test.row["params"].pairs() if _OBJECT.match(str(raw.value))]
    if not objects:
        return test
    plain, label = {k: v for k, v in test.parameters.items() if k not in objects}, f"-{test.case}-"
    for key, value in plain.items():
        label = re.sub(rf"-({re.escape(str(value))}|{re.escape(key)}\d+)-", "-", label, count=1)
    is_called = objects[0] in _CALLED and test.row["group"] and not plain.keys() & _IMPLEMENTATION
    key = _IMPLEMENTATION[0] if is_called else objects[0]
    return test._replace(parameters=plain | {key: label.strip("-") or test.case})


def _tests(report: Node, bundle: Bundle) -> list[Test]:
    """Functions of one name are saved alike, and then only their ids tell them apart."""
    tests, cases = [], defaultdict(set)
    for row in report["benchmarks"].required().items():
        with bundle.collecting():
            test = _test(row)
            tests.append(test)
            cases[test.path, test.function, repr(test.parameters)].add(test.case)
    alike = {key[:2] for key, ids in cases.items() if len(ids) > 1}
    return [_with_its_id(test) if (test.path, test.function) in alike else test for test in tests]


def _files_of_namesakes(tests: list[Test]) -> dict[tuple[str, str], dict[str, str]]:
    """With no group, a function names the operation, and two files may each have one."""
    files: dict[str, dict[str, str]] = defaultdict(dict)
    for test in tests:
        if not test.row["group"]:
            files[test.function][test.path] = test.file_name
    return {
        (path, function): {"file": name if len(set(names.values())) == len(names) else path}
        for function, names in files.items()
        for path, name in names.items()
        if len(names) > 1
    }


def _result(test: Test, report: Node) -> Result:
    row, function, parameters = test.row, test.function, dict(test.parameters)
    chosen = next((key for key in _IMPLEMENTATION if key in parameters), None)
    implementation = str(parameters.pop(chosen)) if chosen else function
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
        _code(implementation, test.file_name, extra, report["commit_info"]),
        parameters,
        family=extra["family"].text(""),
        other_names=[row["name"].text()],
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
            tests = _tests(report, bundle)
            namesakes = _files_of_namesakes(tests)
            for test in tests:
                with bundle.collecting():
                    row, result = test.row, _result(test, report)
                    if not row["group"]:
                        result.qualifiers = namesakes.get((test.path, test.function), {})
                    builder.add(result)
                    assumed = not (result.gpu or result.ran_on_cpu or fact(bundle, "gpu"))
                    if assumed and re.search("cuda|gpu", row["name"].text(), re.I):
                        bundle.warn(
                            f"{row.where.file} names no GPU, so its results are filed under its "
                            "CPU, though some test names mention one. Import those tests on "
                            "their own, chosen by name, with the fact gpu."
                        )


def recognises(file: InputFile) -> bool:
    return json_with_keys(file, "benchmarks") and (
        json_with_keys(file, "machine_info") or json_with_keys(file, "fullname", "stats")
    )


FORMAT = Format("pytest-benchmark", "pytest-benchmark JSON", recognises, read, ("gpu", *PROVENANCE))
