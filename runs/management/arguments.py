from argparse import ArgumentParser
from collections.abc import Callable


def add_column_argument(parser: ArgumentParser, check: Callable[[str], str] = str) -> None:
    """`parse_columns` reads what it collects."""
    parser.add_argument(
        "--column",
        action="append",
        type=check,
        default=[],
        metavar="HEADING=ROLE",
        help="What a table's column is, such as kernel=implementation or error=ignore.",
    )
