"""The CSV of Triton's `perf_report`: axis columns, then one column for each implementation."""

import math
import re
from collections import Counter
from pathlib import PurePath

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.table import statistic_of
from runs.importers.results import spelling
from runs.importers.results.builder import Builder, Code, Method, Result
from runs.importers.results.facts import PROVENANCE, fact, missing, require
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import as_float, as_integer
from runs.importers.results.tables import Row, Table, find_header, is_numeric, key_of
from runs.manifests.problems import InvalidInput

# The name, then a last bracket that holds the unit, perhaps inside a label of its own.
_LABELLED = re.compile(r"(.+?) ?(?:\((?:[^()]*\()?([^()]+)\){1,2}|\[([^\[\]]+)\])")


def _is_header(keys: list[str], below: list[list[str]]) -> bool:
    """There is no signature: a row of names above rows that end in numbers."""
    filled = [index for index, key in enumerate(keys) if key]
    rows = [cells for cells in below if any(cells) and list(map(key_of, cells)) != keys]
    if len(filled) < 2 or not rows or any(is_numeric(key.replace("_", ".")) for key in keys):
        return False
    last = [cells[filled[-1]] if len(cells) == len(keys) else "?" for cells in rows[:3]]
    return all(not cell or is_numeric(cell) or as_float(cell) is not None for cell in last) and any(
        map(is_numeric, rows[0])
    )


def _is_certain(keys: list[str], below: list[list[str]]) -> bool:
    """Triton's values have decimals, which keeps most other tables out."""
    fractions = (c for cells in below for c in cells if re.search("[.,]", c) and is_numeric(c))
    return _is_header(keys, below) and any(fractions)


def _series(heading: str) -> tuple[str, str]:
    """Newer files add the plot's label to each name: `Triton (GB/s)`, `Torch (Time (ms))`."""
    match = _LABELLED.fullmatch(heading[:200])
    unit = spelling.known_unit(match[2] or match[3]) if match else None
    return (match[1], unit) if match and unit else (heading, "")


def _axes(table: Table, bundle: Bundle) -> list[str]:
    keys = list(table.headings)
    if given := fact(bundle, "axes"):
        count = as_integer(given.value)
        named = keys[:count] if count else [key_of(n) for n in re.split("[,;]", given.text())]
        if not set(named) < set(keys):
            raise given.wrong(f"must name some columns of {table.file.name}: {', '.join(keys)}")
        return named
    unlabelled = [key for key in keys if not _series(table.headings[key])[1]]
    if 0 < len(unlabelled) < len(keys):
        return unlabelled
    # A second column of names or whole numbers may be an axis as well as a result.
    if not any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in table.column(keys[1])):
        raise missing(bundle, table.where, "axes")
    bundle.warn(f"{table.file.name}: only the first column was read as an axis; see --fact axes.")
    return keys[:1]


def _result(row: Row, key: str, axes: list[str], bundle: Bundle) -> Result:
    name, unit = _series(row.table.headings[key])
    statistic = statistic_of(fact(bundle, "statistic"))
    parameters = {axis: row.parameter(axis) for axis in axes}
    value = row.numeric(key)
    measured = math.isfinite(value.any_number())
    unit = unit or spelling.unit(fact(bundle, "unit"))
    return Result(
        value.where,
        # Triton names the file after the plot.
        fact(bundle, "operation").text(PurePath(row.where.file).stem),
        Method("Triton perf_report", statistic),
        Code(name),
        spelling.stated({"dtype": fact(bundle, "dtype").text("")}) | parameters,
        status="passed" if measured else "runtime_error",
        figures=[Figure(value.positive(), unit, statistic)] if measured else [],
    )


def _read_file(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    table = Table(file, bundle, _is_header, "axis columns and then columns of numbers")
    labelled = any(_series(heading)[1] for heading in table.headings.values())
    with bundle.collecting():
        require(bundle, file.where, "gpu", "observed_at", *([] if labelled else ["unit"]))
    axes = _axes(table, bundle)
    if not labelled and not fact(bundle, "unit"):
        return
    series = [_series(heading) for key, heading in table.headings.items() if key not in axes]
    if repeated := [name for (name, _), count in Counter(series).items() if count > 1]:
        raise InvalidInput.at(table.where.at(repeated[0]), "names two columns; rename one")
    for row in table.rows():
        for key in (key for key in table.headings if key not in axes):
            with bundle.collecting():
                if row[key]:
                    builder.add(_result(row, key, axes, bundle))
                else:
                    bundle.skip("empty cell")


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "triton-perf-report")
    for file in files:
        with bundle.collecting():
            _read_file(file, builder)


def recognises(file: InputFile) -> bool:
    # In a folder it must be called a table too: logs and programs have rows of numbers as well.
    called_a_table = file.named or file.name.lower().endswith((".csv", ".tsv"))
    return called_a_table and not file.looks_like_json and bool(find_header(file, _is_certain))


FORMAT = Format(
    "triton",
    "Triton perf_report CSV",
    recognises,
    read,
    ("unit", "axes", "gpu", "observed_at", "operation", "statistic", "dtype", *PROVENANCE),
)
