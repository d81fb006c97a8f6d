"""The Markdown table in which a benchmark prints each figure beside its target."""


def heading(title: str, postgres: str) -> None:
    print(f"\n{title}, on {'PostgreSQL' if postgres else 'SQLite'}\n")
    print("| | Measured | Target | Met |\n|---|---|---|---|", flush=True)


def row(what: str, figure: str, target: str, is_met: bool) -> None:
    print(f"| {what} | {figure} | {target} | {'yes' if is_met else 'NO'} |", flush=True)


def ratio(what: str, measured: float, other: float, unit: str, most: float) -> None:
    """A time that may be at most so many times another."""
    figure = f"{measured / other:.2f}× ({measured:.1f} against {other:.1f} {unit})"
    row(what, figure, f"{most}×", measured <= most * other)


def under(what: str, measured: float, unit: str, most: float, digits: int = 0) -> None:
    row(what, f"{measured:,.{digits}f} {unit}", f"{most:,} {unit}", measured < most)
