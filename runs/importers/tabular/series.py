"""A ranked column with those that go with it. A long table has one, a wide one several."""

import re
from collections import Counter
from dataclasses import dataclass, field

from runs.importers.results import spelling
from runs.importers.results.tables import key_of
from runs.importers.tabular import words
from runs.importers.tabular.cases import DEVICE, case_in, split_case
from runs.importers.tabular.columns import Column, with_role

_REPEAT = re.compile(r"(^|[ _-])(run|trial|rep|iter)[ _#]*\d+$", re.I)


@dataclass
class Series:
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

    @property
    def label(self) -> tuple[str, str]:
        """What tells it from the table's other series."""
        return self.value.name, self.value.quantity

    @property
    def is_named(self) -> bool:
        return bool(self.implementation or self.parameters or self.device or self.operation)

    def having(self, *roles: str) -> list[Column]:
        return with_role(self.companions, *roles)


def series_of(column: Column) -> Series:
    """Columns may be headed by cases or devices, as well as by implementations."""
    name = _REPEAT.sub("", column.parsed.name)
    if case := case_in(name):
        return Series(column, device=case.pop(DEVICE, ""), parameters=case)
    return Series(column, name)


def are_operations(columns: list[Column]) -> bool:
    """As in `softmax_ms` beside `gelu_ms`."""
    names = [series_of(column).implementation for column in columns]
    named = set(map(words.operation_named, names))
    return len(named - {""}) > 1 and not any(map(words.names_an_implementation, names))


def _split_passes(series: list[Series]) -> None:
    """`torch_fwd` beside `torch_bwd` is one implementation in two cases."""
    sign = re.compile(rf"(?<![a-z])({'|'.join(words.PASSES)})(?![a-z])", re.I)
    found = [sign.findall(each.implementation) for each in series]
    passes = ["+".join(words.PASSES[word.lower()] for word in each) for each in found]
    if len(set(passes) - {""}) > 1:
        for each, name in zip(series, passes, strict=True):
            if name:
                rest = re.sub(r"[(\[]\W*[)\]]", "", sign.sub("", each.implementation))
                each.implementation = rest.strip(" _-+/")
                each.parameters["pass"] = name


def _split_cases(series: list[Series]) -> None:
    """`torch_fp16` and `mine_fp16` beside `torch_fp32` are two implementations in two cases."""
    parts = [split_case(each.implementation) for each in series]
    cases = [case for _, case in parts]
    if not all(cases) or all(case == cases[0] for case in cases):
        return
    repeated = sum(count > 1 for count in Counter(name for name, _ in parts).values())
    is_plain = DEVICE in cases[0] or "=" in series[0].implementation
    # `tiled_16` beside `tiled_32` may be two kernels, unless another has these numbers too.
    if is_plain or repeated > ("size" in cases[0]):
        for each, (name, case) in zip(series, parts, strict=True):
            each.implementation, each.device = name, case.pop(DEVICE, "")
            each.parameters |= case


def find_series(columns: list[Column], is_tritons: bool = False) -> list[Series]:
    """Gives each ranked column the spreads, figures and verdicts that belong to it."""
    series = [series_of(column) for column in with_role(columns, "value")]
    _split_passes(series)
    if not is_tritons:
        _split_cases(series)
    for each in series if are_operations([each.value for each in series]) else []:
        each.operation, each.implementation = each.implementation, ""
    for column in with_role(columns, "spread", "figure", "correct", "status"):
        owners = [each for each in series if each.value.name == column.name]
        if column.words & words.COMPARISONS and set(words.words_in(column.name)) & words.REFERENCES:
            owners = []
        is_shared = column.is_fixed or column.role in ("correct", "status")
        if len(series) == 1 or (is_shared and not owners):
            owners = series
        elif not owners:
            column.take("ignore")
        for each in owners:
            each.companions.append(column)
    for each in series:
        _keep_one_spread(each)
        each.namesakes = [c for c in columns if c.name == each.value.name]
    return series


def _keep_one_spread(series: Series) -> None:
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


def figure_name(column: Column, series: Series) -> str:
    """Its heading, without the implementation that it belongs to."""
    heading = column.parsed
    is_own = heading.name and column.name == series.value.name
    rest = key_of(column.heading.replace(heading.name, "", 1)) if is_own else column.key
    return spelling.token(rest or column.key)
