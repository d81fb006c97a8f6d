"""The roles that a tool's format fixes, for the tools that write ordinary tables."""

import re
from dataclasses import replace

from runs.importers.results.nodes import as_integer
from runs.importers.results.tables import key_of
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.series import kind_of_headings
from runs.importers.tabular.sheets import TORCH, TRITON, TRITONBENCH
from runs.importers.tabular.units import scale_of

_LLAMA_BENCH = {"model", "params", "test", "t_s"}
# The others are its settings.
_LLAMA_ROLES = {"t_s": "value", "backend": "implementation", "size": "ignore", "params": "ignore"}


def _split_tritonbench(column: Column) -> None:
    """Its headings are BACKEND-METRIC, and only the metric says what a column is."""
    backend, dash, metric = column.heading.rpartition("-")
    if dash:
        parsed = parse_heading(metric)
        aspect = parsed.aspect or ("" if parsed.is_measure and not parsed.name else "derived")
        statistic = "median" if metric == "latency" else parsed.statistic
        column.parsed = replace(parsed, name=backend, aspect=aspect, statistic=statistic)


def _split_tritons_label(columns: list[Column]) -> None:
    """Triton puts the plot's whole label, such as `(Time in ms per call)`, after every name."""
    last = columns[-1].heading[:200]
    labels = (last[bracket.start() :] for bracket in re.finditer(r" \(", last))
    label = next((each for each in labels if each.count("(") == each.count(")")), "")
    parsed = parse_heading(label[2:-1])
    lines = [column for column in columns if column.heading.endswith(label)]
    if parsed.scale and not scale_of(label) and len(lines) > 1:
        for column in lines:
            if not (column.parsed.scale and column.parsed.is_plain):
                name = column.heading.removesuffix(label)
                column.parsed = replace(parsed, name=name, aspect="", is_plain=True)


def read_headings(columns: list[Column]) -> None:
    tool = columns[0].table.sheet.tool
    if tool == TRITONBENCH:
        for column in columns:
            _split_tritonbench(column)
    elif tool in ("", TRITON):
        _split_tritons_label(columns)


def _apply_axes_fact(columns: list[Column]) -> None:
    """It names Triton's axes, or counts them. The other columns of numbers are then results."""
    table = columns[0].table
    axes = table.peek("axes")
    if not axes or "=" in axes or with_role(columns, "implementation"):
        return
    given = table.fact("axes")
    keys = [column.key for column in columns if column.role != "ignore"]
    count = as_integer(given.value)
    named = keys[:count] if count else [key_of(name) for name in re.split("[,;]", given.text())]
    if not set(named) < set(keys):
        raise given.wrong(f"must name some columns of {table.file.name}: {', '.join(keys)}")
    is_labelled = any(column.parsed.is_measure for column in columns)
    for column in (column for column in columns if not column.is_fixed):
        if column.key in named:
            column.take("shape" if column.is_shape else "parameter", is_fixed=True)
        elif not column.role and column.is_numeric and not is_labelled:
            column.take("value", is_fixed=True)


def fix_roles(columns: list[Column]) -> None:
    _apply_axes_fact(columns)
    if {column.key for column in columns} >= _LLAMA_BENCH:
        for column in columns:
            if not (column.is_fixed or column.is_private):
                column.take(_LLAMA_ROLES.get(column.key, "parameter"), is_fixed=True)


def _has_tritons_numbers(columns: list[Column], values: list[Column]) -> bool:
    """It writes all numbers to one precision, and sizes with a point unless an axis is text."""
    sizes = [c for c in columns if c.is_numeric and c not in values and not c.has_fractions]
    if sizes and all(re.search(r"[.,]0(0{3,})?$", text) for text in sizes[0].sample):
        return True
    numbers = (found.number for column in values for found in column.quantities)
    decimals = {len(re.split("[.,]", f"{number}.")[1]) for number in numbers}
    has_text_axis = columns[0].is_known_parameter and not columns[0].is_numeric
    return decimals == {6} or (has_text_axis and not columns[0].is_shape and decimals == {1})


def _settle_triton(columns: list[Column], values: list[Column]) -> None:
    """Its CSV has no signature, and any pandas frame is printed like its table."""
    table = columns[0].table
    sheet, forced = table.sheet, table.bundle.options.format
    is_wide = not with_role(columns, "implementation") and all(c.parsed.name for c in values)
    is_printed, sheet.tool = sheet.tool == TRITON, ""
    if not is_wide or not (is_printed or sheet.is_whole_file):
        return
    is_plain = all(column.parsed.is_plain for column in values) and not sheet.is_stacked
    if forced:
        table.reading.facts["written_by"] = "triton" if forced == "triton" else "other"
    is_open = not (is_printed or table.fact("written_by"))
    if is_open and is_plain and _has_tritons_numbers(columns, values):
        sentence = "It has the shape of what Triton's perf_report saves, and is read as that"
        table.guess("written_by", "triton", sentence)
    if table.fact("written_by").text("triton" if is_printed else "") != "triton":
        return
    sheet.tool = TRITON
    for column in columns[: columns.index(values[0])]:
        if not column.role:
            column.take("parameter", is_fixed=True)
    for column in values:
        if column.has_fractions:
            column.guess = ""


def _settle_torch(columns: list[Column], values: list[Column]) -> None:
    """Authors put the implementations on either side. The side that holds sizes is the case."""
    label = columns[0]
    for column in values:
        column.guess = ""
    if label.is_fixed:
        return
    if kind_of_headings(values, has_code=False) in ("parameter", ""):
        label.take("implementation")
    elif label.varies and not any(re.search(r"\d", text) for text in label.sample):
        label.ask("may name the implementations or the cases", "implementation", "parameter")
    else:
        label.take(label.role or "parameter", is_fixed=True)


def settle_tool(columns: list[Column]) -> None:
    """Call it once the ranked columns are chosen."""
    tool, values = columns[0].table.sheet.tool, with_role(columns, "value")
    if not values:
        return
    if tool == TRITONBENCH and not columns[0].is_fixed:
        columns[0].take(columns[0].role or "parameter", is_fixed=True)
    elif tool == TORCH:
        _settle_torch(columns, values)
        for column in with_role(columns[-1:], ""):
            column.take("parameter", is_fixed=True)  # The number of threads.
    elif tool != TRITONBENCH:
        _settle_triton(columns, values)
