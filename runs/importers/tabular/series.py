"""A ranked column with those that go with it. A long table has one, a wide one several."""

import re
from collections import Counter
from dataclasses import dataclass, field

from runs.importers.results import spelling
from runs.importers.results.tables import key_of
from runs.importers.tabular import words
from runs.importers.tabular.cases import DEVICE, case_in, mentions_a_device, split_case
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.sheets import TORCH, TRITON, TRITONBENCH

_REPEAT = re.compile(r"(^|[ _-])(run|trial|rep|iter)[ _#]*\d+$", re.I)
_PASS = re.compile(rf"(?<![a-z])({'|'.join(words.PASSES)})(?![a-z])", re.I)
_HEADINGS_NAME = {
    "implementation": "the implementation",
    "parameter": "cases",
    "device": "GPUs",
    "operation": "operations",
    "mixed": "an implementation and a case",
}
Named = tuple[str, dict[str, str]]


@dataclass
class ResultSeries:
    value: Column
    # What its heading says of each of its results.
    implementation: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    device: str = ""
    operation: str = ""
    # Its spread, figures and verdicts.
    companions: list[Column] = field(default_factory=list)
    # All columns that carry its name, whatever their role.
    namesakes: list[Column] = field(default_factory=list)
    # Those that fail a run by being past the tolerance.
    errors: list[Column] = field(default_factory=list)

    @property
    def is_named(self) -> bool:
        return bool(self.implementation or self.parameters or self.device or self.operation)

    def having(self, *roles: str) -> list[Column]:
        return with_role(self.companions, *roles)


def _names(values: list[Column]) -> list[str]:
    return [_REPEAT.sub("", column.parsed.name) for column in values]


def _without_pass(name: str) -> Named:
    found = "+".join(words.PASSES[word.lower()] for word in _PASS.findall(name))
    rest = re.sub(r"[(\[]\W*[)\]]", "", _PASS.sub("", name)).strip(" _-+/")
    return (rest, {"pass": found}) if found else (name, {})


def _mixed(values: list[Column]) -> list[Named]:
    """`torch_fp16` and `mine_fp16` beside `torch_fp32` are two implementations in two cases."""
    parts = [("", case_in(name)) if case_in(name) else (name, {}) for name in _names(values)]
    passes = [_without_pass(name) for name, _ in parts]
    if len({case["pass"] for _, case in passes if case}) > 1:
        parts = [(name, case | more) for (_, case), (name, more) in zip(parts, passes, strict=True)]
    split = [split_case(name) for name, _ in parts]
    cases = [case for _, case in split]
    is_tritons = values[0].table.sheet.tool == TRITON
    if is_tritons or not all(cases) or all(case == cases[0] for case in cases):
        return parts
    repeated = sum(count > 1 for count in Counter(name for name, _ in split).values())
    # `tiled_16` beside `tiled_32` may be two kernels, unless another has these numbers too.
    needed = 2 if "size" in cases[0] else 1
    if DEVICE in cases[0] or "=" in parts[0][0] or repeated >= needed:
        return [(name, case | more) for (_, case), (name, more) in zip(parts, split, strict=True)]
    return parts


def kind_of_headings(values: list[Column], has_code: bool) -> str:
    """What the headings of the ranked columns seem to name. Blank if they name nothing."""
    names, parts = _names(values), _mixed(values)
    if not any(names):
        return "parameter" if len(values) > 1 else ""
    if all(case and not name for name, case in parts):
        return "device" if all(DEVICE in case for _, case in parts) else "parameter"
    if len({name for name in names if words.is_operation(name)}) > 1:
        return "operation"
    if len(values) == 1:
        is_no_code = set(words.words_in(names[0])) & (words.PHASES | words.CLOCKS - {"cuda"})
        return "" if has_code or is_no_code else "implementation"
    # As `pp 512` and `tg 128` are, while `tiled_16` is more likely code.
    are_sizes = all(re.fullmatch(r"\D+\d{3,}", name) for name in names)
    if has_code or (are_sizes and not values[0].table.sheet.tool):
        return "device" if any(map(mentions_a_device, names)) else "parameter"
    return "mixed" if any(case for _, case in parts) else "implementation"


def _may_be_no_code(name: str) -> bool:
    """`tiled_16` may be a case, and `softmax` or `triton_compile` one step of a run."""
    is_compiling = "compile" in words.words_in(name)[1:] and not words.names_a_reference(name)
    return bool(re.search(r"\d\d", name)) or words.is_operation(name) or is_compiling


def _settled_kind(values: list[Column], has_code: bool) -> str:
    table = values[0].table
    if not any(column.parsed.name for column in values):
        return ""
    given = table.fact("headings")
    if given:
        return given.text()
    has_code = has_code or (len(values) == 1 and bool(table.peek("implementation")))
    kind = kind_of_headings(values, has_code)
    is_tools = table.sheet.tool in (TRITON, TORCH, TRITONBENCH)
    are_plain = not any(_may_be_no_code(column.parsed.name) for column in values)
    if kind == "implementation" and (is_tools or (len(values) > 1 and are_plain)):
        return kind
    if kind and not (kind == "parameter" and table.sheet.tool == TORCH):
        headings = ", ".join(f"“{column.heading}”" for column in values[:4])
        table.guess("headings", kind, f"Headings such as {headings} name {_HEADINGS_NAME[kind]}")
    return kind


def _series_of(values: list[Column], kind: str) -> list[ResultSeries]:
    series = [ResultSeries(column) for column in values]
    parts = _mixed(values)
    for each, name, (code, case) in zip(series, _names(values), parts, strict=True):
        if kind in ("implementation", "device", "operation"):
            setattr(each, kind, name)
        elif kind:
            each.device, each.parameters = case.pop(DEVICE, ""), case
            if kind == "mixed":
                each.implementation = code
            elif code:
                each.parameters["case"] = code
    return series


def owners_of(column: Column, series: list[ResultSeries]) -> list[ResultSeries]:
    """The ranked columns whose name it carries. In `matches_torch`, the name is not the owner's."""
    if column.words & words.COMPARISONS and words.names_a_reference(column.name):
        return []
    return [each for each in series if each.value.name == column.name]


def find_series(columns: list[Column]) -> list[ResultSeries]:
    """Gives each ranked column the spreads, figures and verdicts that belong to it."""
    values = with_role(columns, "value")
    if not values:
        return []
    series = _series_of(values, _settled_kind(values, bool(with_role(columns, "implementation"))))
    for column in with_role(columns, "spread", "figure", "correct", "status"):
        owners = owners_of(column, series)
        is_shared = column.is_fixed or column.role in ("correct", "status")
        if len(series) == 1 or (is_shared and not owners):
            owners = series
        elif not owners:
            column.role = "ignore"
        for each in owners:
            each.companions.append(column)
    for each in series:
        _keep_one_spread(each)
        each.namesakes = [c for c in columns if c.name == each.value.name]
    return series


def _keep_one_spread(series: ResultSeries) -> None:
    value = series.value

    def fits(column: Column) -> bool:
        is_alike = column.quantity in ("", value.quantity) or value.quantity in ("", "value")
        return is_alike and column.name in ("", value.name)

    spreads = sorted(
        series.having("spread"), key=lambda c: (not c.is_fixed, c.parsed.is_percent, c.key)
    )
    kept = next((column for column in spreads if column.is_fixed or fits(column)), None)
    for column in spreads:
        if column is not kept:
            column.take("figure")


def figure_name(column: Column, series: ResultSeries) -> str:
    """Its heading, without the implementation that it belongs to."""
    heading = column.parsed
    is_own = heading.name and column.name == series.value.name
    rest = key_of(column.heading.replace(heading.name, "", 1)) if is_own else column.key
    return spelling.token(rest or column.key)
