"""Text in columns, for a terminal."""

from collections.abc import Iterable, Sequence

from prettytable import PrettyTable

from runs.manifests.problems import printable


def in_columns(rows: Iterable[Sequence[str]]) -> list[str]:
    """One line for each row. Control characters are spelt out, and nothing is read as a number."""
    table = PrettyTable(
        header=False, border=False, align="l", padding_width=0, right_padding_width=2
    )
    table.add_rows([[printable(cell) for cell in row] for row in rows])
    return [line.rstrip() for line in table.get_string().splitlines()]
