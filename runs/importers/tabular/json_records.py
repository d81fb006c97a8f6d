"""A JSON list of flat records, or JSON Lines of them, as a table."""

import json
from collections.abc import Iterator
from typing import Any

from runs.importers.files import InputFile
from runs.importers.results.tables import MOST_COLUMNS, Record
from runs.importers.tabular.sheets import Sheet, has_fractions, states_results
from runs.manifests.problems import InvalidInput


def _is_flat(record: Any) -> bool:
    """A list of sizes is a shape, and so fits in a cell."""

    def fits(value: Any) -> bool:
        if isinstance(value, list):
            return all(type(size) is int for size in value)
        return not isinstance(value, dict)

    return isinstance(record, dict) and all(map(fits, record.values()))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value)


def holds_records(file: InputFile) -> bool:
    value = file.first_value()
    records = value[:30] if isinstance(value, list) else [value]
    if not records or not all(map(_is_flat, records)):
        return False
    rows = [[_cell(cell) for cell in record.values()] for record in records]
    # In a folder, a lone object is more likely a configuration.
    if not (file.named or isinstance(value, list) or file.name.lower().endswith("l")):
        return False
    return states_results(list(records[0]), rows) or (file.named and has_fractions(rows))


def _records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line, or with its number if the file is one list."""
    for document in file.documents():
        if document.problems:
            raise InvalidInput(*document.problems)
        is_list = isinstance(document.value, list)
        for index, record in enumerate(document.value if is_list else [document.value]):
            if not _is_flat(record):
                where = document.where.at(index) if is_list else document.where
                raise InvalidInput.at(where, "must be a flat record, to be a row of a table")
            yield index + 1 if is_list else document.where.line or 1, record


def records_sheet(file: InputFile) -> Sheet:
    keys: dict[str, Any] = {}
    for _, record in _records(file):
        keys |= record
        if len(keys) > MOST_COLUMNS:
            break  # The table will refuse it.
    rows: Iterator[Record] = (
        (line, [_cell(record.get(key)) for key in keys]) for line, record in _records(file)
    )
    return Sheet((1, list(keys)), rows, ",")
