"""The roles that only the rows can settle: which of the other columns make up the case.

A parameter is a column that leaves implementations in one group. A column that parts them
describes the code or the outcome, or else the table is not what it seems, and that is a question.
"""

from collections import Counter

from runs.importers.tabular import words
from runs.importers.tabular.cases import DEVICE, case_in, split_case
from runs.importers.tabular.columns import (
    Codes,
    Column,
    combined,
    count_distinct,
    with_role,
    without,
)

SET_UP = ("operation", "device", "harness", "timer", "cuda", "driver", "statistic")
CASE = (*SET_UP, "parameter", "shape", "axes")
CODE = ("implementation", "project", "version", "repository", "license")
_STILL_MEET = "implementations still meet in one group with it"


class _Rows:
    def __init__(self, columns: list[Column]) -> None:
        self.columns, self.count = columns, columns[0].rows
        self.code = self.codes(*CODE)
        self.has_rivals = self.rivals(self.codes(*SET_UP)) > 0

    def codes(self, *roles: str) -> Codes:
        chosen = with_role(self.columns, *roles)
        return combined((column.codes for column in chosen if column.distinct), self.count)

    def rivals(self, *case: Codes) -> int:
        """How many results have another implementation to be ranked against."""
        return count_distinct(*case, self.code) - count_distinct(*case)

    def met(self, *case: Codes) -> set[int]:
        """The implementations that have a rival in some group."""
        pairs = set(zip(combined(case, self.count), self.code, strict=True))
        sizes = Counter(group for group, _ in pairs)
        return {code for group, code in pairs if sizes[group] > 1}


def _set_aside(column: Column, reason: str) -> None:
    column.propose("figure" if column.is_numeric else "ignore", reason)


def _judge_alone(column: Column, rows: _Rows, case: Codes) -> None:
    """With one implementation to a row, only repeated cases show what a fraction is."""
    parts_rows = count_distinct(case, rows.code, column.codes) > count_distinct(case, rows.code)
    is_constant = not column.varies and column.rows - column.blanks > 1
    if is_constant:
        column.propose("parameter", "it is the same in all rows")
    elif not parts_rows or (column.is_measured and with_role(rows.columns, "repetition")):
        column.propose("figure", "it holds fractions, and no case depends on it")
    elif column.is_measured:
        column.ask("may be a setting, or measured", "parameter", "figure")
    else:
        column.propose("parameter", "it tells rows apart")


def _judge_among_rivals(column: Column, rows: _Rows, case: Codes) -> None:
    before, after = rows.rivals(case), rows.rivals(case, column.codes)
    operation = rows.codes("operation")
    codes = count_distinct(operation, rows.code)
    follows_code = count_distinct(operation, rows.code, column.codes) == codes
    is_of_the_code = bool(column.words & words.TUNING) or words.names_a_reference(column.heading)
    # One row for each implementation is no evidence of what follows it.
    is_each_ones_own = follows_code and codes < rows.count and not after
    if after >= before:
        column.propose("parameter", _STILL_MEET)
    elif is_of_the_code or column.has_fractions or is_each_ones_own:
        _set_aside(column, "as a parameter it would keep implementations apart")
    elif after and rows.met(case, column.codes) == rows.met(case):
        column.propose("parameter", _STILL_MEET)
    else:
        doubt = "differs between implementations, so that as a parameter it would keep them apart"
        column.ask(doubt, "parameter", "implementation", "figure", "ignore")


def _judge_by_heading(columns: list[Column], rows: _Rows, series_names: set[str]) -> None:
    identity = rows.codes(*CASE, *CODE, "")
    for column in with_role(columns, ""):
        is_one_text = column.distinct == 1 and not column.blanks and not column.is_numeric
        is_a_name = column.key in (*words.NAME_HEADINGS, *words.IMPLEMENTATION_HEADINGS)
        is_remark = column.is_unheaded and not column.is_numeric
        if len(series_names) > 1 and {text.casefold() for text in column.sample} <= series_names:
            column.propose("ignore", "it only says which implementation won")
        elif column.is_usual_parameter:
            column.take("parameter")
        elif column.is_known_parameter and not (rows.has_rivals and column.is_measured):
            column.propose("parameter", "its heading is like a parameter's")
        elif is_remark and len(set(identity)) == len(set(without(identity, column.codes))):
            column.propose("ignore", "it has no heading, and tells no rows apart")
        elif is_one_text and not (column.is_setting or is_a_name):
            doubt = "is the same in all rows, and may be a setting or something private"
            column.ask(doubt, "parameter", "notes", "ignore")


def settle_parameters(columns: list[Column], series_names: set[str]) -> None:
    rows = _Rows(columns)
    has_rivals = rows.has_rivals
    _judge_by_heading(columns, rows, series_names)
    free = with_role(columns, "")
    start = rows.codes(*CASE)
    rivals = rows.rivals(start)
    # First those that are surely part of the case, as the rest are judged within each case.
    for column in free:
        if has_rivals and rows.rivals(start, column.codes) > rivals:
            column.propose("parameter", _STILL_MEET)
        elif not has_rivals and not column.has_fractions:
            column.propose("parameter", "it holds no measured figure")
    case = rows.codes(*CASE)
    for column in with_role(free, ""):
        if has_rivals and rows.rivals(case):
            _judge_among_rivals(column, rows, case)
        elif column.has_fractions:
            _judge_alone(column, rows, case)
        else:
            column.propose("parameter", "it holds no measured figure")
    _doubt_blanks(rows)
    if not any(column.doubt for column in columns) and not columns[0].table.questions:
        _doubt_lone_implementations(rows)
        _doubt_merged_rows(rows)
        _doubt_cases_in_names(rows)


def _doubt_lone_implementations(rows: _Rows) -> None:
    parameters = with_role(rows.columns, "parameter", "shape")
    suspects = [column for column in parameters if not column.is_fixed and column.varies]
    fixed = [column.codes for column in parameters if column.is_fixed]
    base = combined([rows.codes(*SET_UP, "axes"), *fixed], rows.count)
    case = rows.codes(*CASE)
    rivals = rows.rivals(case)
    if rows.rivals(base) and not rivals:
        culprits = [column for column in suspects if not rows.rivals(base, column.codes)]
        for column in culprits or suspects[-1:]:
            doubt = "as a parameter would leave no two implementations in one group"
            column.ask(doubt, "parameter", "implementation", "figure", "ignore")
    elif rivals:
        for column in suspects:
            if rows.rivals(without(case, column.codes)) > rivals:
                column.propose(column.role, "it seems to be one, though it keeps some rivals apart")


def _cases_in_name(name: str) -> dict[str, str]:
    """A dtype counts only as the whole name, since rivals often differ in theirs."""
    whole = case_in(name[:200])
    if whole:
        return whole
    return {key: value for key, value in split_case(name[:200])[1].items() if key != "dtype"}


def _doubt_cases_in_names(rows: _Rows) -> None:
    """`forward` would beat `backward`, and `tiled (H100)` would beat `tiled (A100)`."""
    for column in with_role(rows.columns, "implementation"):
        if column.is_given or not any(map(_cases_in_name, column.sample)):
            continue
        names, groups = column.written(), rows.codes(*CASE)
        cases = {name: _cases_in_name(name) for name in set(names)}
        for key, role in ((DEVICE, "device"), ("pass", "parameter"), ("dtype", "parameter")):
            said = (cases[name].get(key, "").casefold() for name in names)
            pairs = {(group, case) for group, case in zip(groups, said, strict=True) if case}
            if len(pairs) > len({group for group, _ in pairs}):
                doubt = "names different cases or GPUs, yet their rows would rank together"
                column.ask(doubt, f"implementation+{role}", role, "implementation")


def _may_be_a_setting(column: Column) -> bool:
    if column.is_private:
        return True
    if column.is_fixed or column.is_measured:
        return False
    if column.key in words.OTHER_ROLES or column.words & (words.TUNING | words.PROPORTIONS):
        return True
    return not (column.is_numeric or column.parsed.aspect or column.distinct == column.rows)


def _doubt_merged_rows(rows: _Rows) -> None:
    """Rows count as repetitions only if no column that was set aside looks like their setting."""
    result = rows.codes(*CASE, *CODE, "unit")
    counted = rows.codes(*CASE, *CODE, "unit", "date", "repetition")
    for column in filter(_may_be_a_setting, with_role(rows.columns, "figure", "ignore")):
        is_host = column.is_private and bool(column.words & words.HOSTS)
        merged = result if is_host else counted
        if count_distinct(merged, column.codes) == count_distinct(merged):
            continue
        if column.is_answered:
            # So that a saved reading keeps the answer.
            column.take("repetition", is_fixed=True)
        elif is_host:
            doubt = "names several hosts, whose rows would be merged into one run"
            column.ask(doubt, "device", "implementation", "parameter", "repetition")
        else:
            doubt = "tells apart rows that would otherwise be repetitions of one run"
            column.ask(doubt, "parameter", "implementation", "repetition", "ignore")


def _filled_down(column: Column) -> Codes:
    texts: list[str] = []
    for text in column.texts():
        texts.append(text or (texts[-1] if texts else ""))
    return column.coded(texts)


def _doubt_blanks(rows: _Rows) -> None:
    """A merged cell is saved as one value and then blanks."""
    gappy = [c for c in with_role(rows.columns, "parameter", "shape") if c.blanks and c.distinct]
    maybe = [column for column in gappy if not column.starts_blank]
    others = (c.codes for c in with_role(rows.columns, *CASE) if c not in maybe)
    filled = combined([*others, *map(_filled_down, maybe)], rows.count)
    as_is = rows.codes(*CASE)
    parts_rows = count_distinct(as_is, rows.code) < count_distinct(filled, rows.code) == rows.count
    joins_rivals = rows.rivals(filled) > rows.rivals(as_is)
    table = rows.columns[0].table
    is_settled = bool(table.sheet.tool) or "fill_down" in table.reading.facts
    merged = maybe if (parts_rows or joins_rivals) and not is_settled else []
    names = ",".join(column.key for column in merged)
    for column in gappy:
        if column in merged and column.is_answered:
            # So that a saved reading keeps the answer.
            table.reading.facts["fill_down"] = table.peek("fill_down")
        elif column in merged:
            table.ask(
                "is blank in some rows, as merged cells are. Fill them in, "
                f"or repeat the cell above with --fact fill_down={names}",
                "fill_down",
                heading=column.heading,
            )
        elif not column.is_fixed:
            column.propose(column.role, "its blank cells are taken to mean that it does not apply")
