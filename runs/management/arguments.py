"""The options that say how files are read, for every command that reads them."""

import sys
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runs.importers.options import ReadOptions
from runs.importers.reading import FORMATS
from runs.importers.readings.roles import TableReading, parse_columns
from runs.importers.readings.saved import Reading, parse_reading, reading_text
from runs.manifests.problems import InvalidInput


def add_reading_arguments(parser: ArgumentParser) -> None:
    """`read_options` reads what these collect."""
    add = parser.add_argument
    add(
        "--format",
        default="",
        metavar="NAME",
        help=f"Detected from the content unless given. One of: {', '.join(FORMATS)}.",
    )
    add(
        "--fact",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="What a file omits, such as gpu=B200.",
    )
    add(
        "--column",
        action="append",
        default=[],
        metavar="HEADING=ROLE",
        help="What a table's column is, such as kernel=implementation or error=ignore.",
    )
    add("--only", default="", metavar="PATTERN", help="Keep benchmarks whose names match.")
    add("--reading", type=Path, metavar="FILE", help="Read the tables as this file says.")
    add("--save-reading", type=Path, metavar="FILE", help="Write how each table is read, as TOML.")


def add_accept_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--accept", action="store_true", help="Publish the proposed reading.")


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    """Raises InvalidInput for an option that is malformed."""
    return ReadOptions(
        options["format"],
        _parse_facts(options["fact"]),
        options["only"],
        columns=parse_columns(options["column"]),
        reading=_given_reading(options),
    )


def _parse_facts(pairs: list[str]) -> dict[str, str]:
    facts = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            message = f"must be NAME=VALUE, such as gpu=B200 (found {pair!r})"
            raise InvalidInput.at("--fact", message)
        facts[name.strip().lower().replace("-", "_")] = value.strip()
    return facts


def reading_file_text(options: Mapping[str, Any]) -> str:
    """Empty without `--reading`."""
    if not options["reading"]:
        return ""
    path = Path(options["reading"])
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InvalidInput.at(str(path), f"cannot be read as UTF-8 text: {error}") from None


def _given_reading(options: Mapping[str, Any]) -> Reading:
    text = reading_file_text(options)
    return parse_reading(text, str(options["reading"])) if text else {}


def save_reading(path: Path | str, tables: Sequence[TableReading], given: ReadOptions) -> list[str]:
    """Gives warnings. With no table, as after a mistyped path, an earlier file is left as it is."""
    if not tables:
        return ["--save-reading has nothing to save, since no table was read."]
    try:
        Path(path).write_text(reading_text(tables, given.all_facts), "utf-8")
    except OSError as error:
        return [f"{path} cannot be written: {error.strerror}."]
    return []


def can_ask(options: Mapping[str, Any]) -> bool:
    return not options["json"] and sys.stdin.isatty() and sys.stderr.isatty()


def accepted_on_the_terminal() -> bool:
    print("Publish this reading? It is permanent. [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
