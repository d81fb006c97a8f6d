"""The roles that only the rows can settle: which of the other columns make up the case.

A parameter is a column that leaves implementations in one group. A column that parts them
describes the code or the outcome, or else the table is not what it seems, and that is a question.
"""

from array import array

from runs.importers.tabular import words
from runs.importers.tabular.columns import Codes, Column, combined, count_distinct, with_role

SET_UP = ("operation", "device", "harness", "timer", "cuda", "driver", "statistic")
CASE = (*SET_UP, "parameter", "shape", "axes")
CODE = ("implementation", "project", "version", "repository", "license")


class _Rows:
    def __init__(self, columns: list[Column]) -> None:
        self.columns, self.count = columns, columns[0].rows
        self.code = self.codes(*CODE)

    def codes(self, *roles: str, without: Column | None = None) -> Codes:
        chosen = (c for c in with_role(self.columns, *roles) if c is not without)
        return combined((column.codes for column in chosen if column.distinct), self.count)

    def rivals(self, *case: Codes) -> int:
        """How many results have another implementation to be ranked against."""
        return count_distinct(*case, self.code) - count_distinct(*case)


def _set_aside(column: Column) -> None:
    column.take("figure" if column.is_numeric else "ignore")


def _judge_alone(column: Column, rows: _Rows, case: Codes) -> None:
    """With one implementation to a row, only repeated cases show what a fraction is."""
    if not column.has_fractions or (not column.varies and column.rows - column.blanks > 1):
        return column.take("parameter")
    parts_rows = count_distinct(case, rows.code, column.codes) > count_distinct(case, rows.code)
    if not parts_rows or (column.is_measured and with_role(rows.columns, "repetition")):
        column.take("figure")
    elif column.is_measured:
        column.ask("may be a setting, or measured", "parameter", "figure")
    else:
        column.take("parameter")


def _judge_among_rivals(column: Column, rows: _Rows, case: Codes, is_ours: bool) -> None:
    before, after = rows.rivals(case), rows.rivals(case, column.codes)
    operation = rows.codes("operation")
    codes = count_distinct(operation, rows.code)
    follows_code = count_distinct(operation, rows.code, column.codes) == codes
    is_tuning = bool(column.words & words.TUNING)
    # One row for each implementation is no evidence of what follows it.
    is_of_the_code = follows_code and codes < rows.count and not (is_ours and after)
    if after >= before:
        column.take("parameter")
    elif is_tuning or column.has_fractions or is_of_the_code:
        _set_aside(column)
    elif 2 * after > before or (is_ours and after):
        column.take("parameter")
    else:
        doubt = "differs between implementations, so that as a parameter it would keep them apart"
        column.ask(doubt, "parameter", "implementation", "figure", "ignore")


def settle_parameters(columns: list[Column], series_names: set[str], is_ours: bool) -> None:
    rows = _Rows(columns)
    has_rivals = rows.rivals(rows.codes(*SET_UP)) > 0
    for column in with_role(columns, ""):
        if series_names and {text.casefold() for text in column.sample} <= series_names:
            column.take("ignore")  # It says which implementation won.
        elif column.is_known_parameter and not (has_rivals and column.is_measured):
            column.take("parameter")
    free = with_role(columns, "")
    start = rows.codes(*CASE)
    rivals = rows.rivals(start)
    # First those that are surely part of the case, as the rest are judged within each case.
    for column in free:
        if rows.rivals(start, column.codes) > rivals if has_rivals else not column.has_fractions:
            column.take("parameter")
    case = rows.codes(*CASE)
    for column in with_role(free, ""):
        if has_rivals and rows.rivals(case):
            _judge_among_rivals(column, rows, case, is_ours)
        else:
            _judge_alone(column, rows, case)
    _doubt_blanks(rows)
    if not any(column.doubt for column in columns):
        _doubt_lone_implementations(rows)
        _doubt_merged_rows(rows)


def _doubt_lone_implementations(rows: _Rows) -> None:
    parameters = with_role(rows.columns, "parameter", "shape")
    base = combined(
        [rows.codes(*SET_UP, "axes"), *(c.codes for c in parameters if c.is_fixed)], rows.count
    )
    if not rows.rivals(base) or rows.rivals(rows.codes(*CASE)):
        return
    suspects = [c for c in parameters if not c.is_fixed and c.varies]
    culprits = [column for column in suspects if not rows.rivals(base, column.codes)]
    for column in culprits or suspects[-1:]:
        doubt = "as a parameter would leave no two implementations in one group"
        column.ask(doubt, "parameter", "implementation", "figure", "ignore")


def _may_be_a_setting(column: Column) -> bool:
    if column.is_fixed or column.is_measured:
        return False
    if column.key in words.OTHER_ROLES:
        return bool(column.words & words.ORIGINS)
    if column.words & (words.TUNING | words.PROPORTIONS):
        return True
    return not (column.is_numeric or column.parsed.aspect or column.distinct == column.rows)


def _doubt_merged_rows(rows: _Rows) -> None:
    """Rows count as repetitions only if no column that was set aside looks like their setting."""
    result = rows.codes(*CASE, *CODE, "date", "unit", "repetition")
    if (results := count_distinct(result)) == rows.count:
        return
    for column in with_role(rows.columns, "figure", "ignore"):
        if _may_be_a_setting(column) and count_distinct(result, column.codes) > results:
            doubt = "tells apart rows that would otherwise be repetitions of one run"
            column.ask(doubt, "parameter", "implementation", "repetition", "ignore")


def _filled_down(column: Column) -> Codes:
    texts: list[str] = []
    for text in column.texts():
        texts.append(text or (texts[-1] if texts else ""))
    return array("q", map(hash, texts))


def _doubt_blanks(rows: _Rows) -> None:
    """A merged cell is saved as one value and then blanks."""
    facts = rows.columns[0].table.bundle.options.facts
    gappy = [c for c in rows.columns if c.blanks and c.distinct and not c.starts_blank]
    merged = [c for c in with_role(gappy, "operation", "implementation") if not facts.get(c.role)]
    merged = [c for c in merged if len(with_role(rows.columns, c.role)) == 1]
    if maybe := with_role(gappy, "parameter", "shape"):
        others = (c.codes for c in with_role(rows.columns, *CASE) if c not in maybe)
        filled = map(_filled_down, maybe)
        after, before = combined([*others, *filled], rows.count), rows.codes(*CASE)
        parts_rows = (
            count_distinct(before, rows.code) < count_distinct(after, rows.code) == rows.count
        )
        if parts_rows or (rows.rivals(after) and not rows.rivals(before)):
            merged += [column for column in maybe if not column.is_fixed]
    names = ",".join(column.key for column in merged)
    for column in merged:
        column.doubt = (
            "is blank in some rows, as merged cells are. Fill them in, "
            f"or repeat the cell above with --fact fill_down={names}"
        )
