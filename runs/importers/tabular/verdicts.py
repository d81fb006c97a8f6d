"""Who a verdict is about, and the signs of a wrong output that no verdict accounts for."""

import math
from collections.abc import Callable

from runs.importers.results.tables import key_of
from runs.importers.tabular import cells, words
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.outcomes import NOT_RUN, error_in, stated_status
from runs.importers.tabular.series import ResultSeries, owners_of
from runs.importers.tabular.sheets import TRITONBENCH

# An error stands out if it is past the first of these, and that many times another's.
_LARGE_ERROR, _DWARFS = 0.1, 1000


def _fails(column: Column, text: str) -> bool:
    if column.role == "correct":
        return cells.verdict_in(text) is False
    return stated_status(text, column) not in ("passed", NOT_RUN, None)


def _doubt_own_words(columns: list[Column]) -> None:
    table = columns[0].table
    for column in with_role(columns, "status"):
        statuses = {text: stated_status(text, column) for text in column.sample}
        own = sorted(text for text, status in statuses.items() if not status)
        if own:
            doubt = (
                f"holds “{own[0][:40]}”, which is no status. As a check of the output, "
                "its other words would leave their runs unchecked"
            )
            column.ask(doubt, "correct", "notes", "ignore")
    own_words = {
        key_of(text)
        for column in with_role(columns, "correct")
        for text in set(column.written())
        if cells.verdict_in(text) is None and not cells.is_not_run(text)
    }
    if own_words and not own_words <= table.listed("no_verdict"):
        sentence = "Some verdicts are neither a pass nor a failure: “ref” marks the reference, "
        sentence += "and any other word leaves its run unchecked"
        table.guess(
            "no_verdict", ",".join(sorted(own_words | table.listed("no_verdict"))), sentence
        )


def _references(series: list[ResultSeries], shared: list[Column]) -> set[str]:
    """What the others were checked against. `shared` fail whole rows of a wide table."""
    table = series[0].value.table
    judged = [e for e in series if any(column.is_verdict for column in e.having("correct"))]
    if not shared and not judged:
        return set()
    if table.fact("reference"):
        return table.listed("reference")
    names = {each.implementation for each in series if each.value.quantities}
    if shared:
        found = set(filter(words.names_a_reference, names))
        if len(names - found) != 1:
            question = (
                "does not say which implementation failed. Name those that it is not about "
                "with --fact reference=NAME, or give reference=none to fail them all"
            )
            table.ask(question, "reference", heading=shared[0].heading)
            return set()
    else:
        found = names - {each.implementation for each in judged} - {""}
        if len(found) != 1:
            return set()
    if table.sheet.tool != TRITONBENCH:
        sentence = "The verdicts compare the others with a reference, which counts as correct"
        table.guess("reference", ",".join(sorted(found)), sentence)
    return set(map(key_of, found))


def _unjudged_cells(column: Column, series: list[ResultSeries]) -> set[str]:
    """The column's cells that stand beside a result with no verdict on its output."""
    found = set()
    for each in owners_of(column, series) or series:
        verdicts = each.having("correct", "status")
        columns = (column, each.value, *verdicts)
        for text, value, *said in zip(*(c.written() for c in columns), strict=True):
            pairs = zip(verdicts, said, strict=True)
            is_judged = any(
                cells.verdict_in(word) is not None if c.role == "correct" else _fails(c, word)
                for c, word in pairs
            )
            if value[:1].isdigit() and not is_judged:
                found.add(text)
    return found


def _stands_out(column: Column, series: list[ResultSeries]) -> bool:
    errors = {error_in(text, column) for text in set(column.written())}
    others = sorted(errors - {0})[:-1]
    if column.key in words.FAILURE_COUNTS and not column.has_fractions:
        limit = 0.0
    elif others:
        limit = max(_LARGE_ERROR, _DWARFS * others[0])
    else:
        # Beside exact results alone, only its own size can tell.
        limit = 1 if 0 in errors else 1e3
    if max(errors) <= limit:
        return False
    return any(error_in(text, column) > limit for text in _unjudged_cells(column, series))


def _doubt_errors(errors: list[Column], series: list[ResultSeries]) -> None:
    """A kernel whose output is wrong is often the fastest. No saved role settles this."""
    for column in errors:
        if column.table.fact("tolerance") or not _stands_out(column, series):
            continue
        if column.is_answered:
            column.table.reading.facts["tolerance"] = str(math.inf)
        elif column.key in words.FAILURE_COUNTS and not column.has_fractions:
            column.ask("may mean that the runs failed where it is not 0", "status", "figure")
        else:
            question = (
                "has an error that dwarfs the others', and nothing says whether that run failed. "
                "Fail the runs whose error is past a limit with --fact tolerance=VALUE, "
                "or rank them all by giving it the role figure with --column"
            )
            column.table.ask(question, "tolerance", heading=column.heading)


def _first_unjudged(
    column: Column, series: list[ResultSeries], warns: Callable[[str], bool]
) -> str:
    """The start of a cell that warns of a result with no verdict. Blank if there is none."""
    warnings = set(filter(warns, set(column.written())))
    if not warnings:
        return ""
    return min(warnings & _unjudged_cells(column, series), default="")[:40]


def _tells_of_failure(remark: str) -> bool:
    return not cells.looks_private(remark) and bool(cells.failure_in(remark))


def _doubt_remarks(columns: list[Column], series: list[ResultSeries]) -> None:
    for column in with_role(columns, "notes", "ignore"):
        if column.is_given or column.is_numeric or column.words & words.PRIVATE:
            continue
        remark = _first_unjudged(column, series, _tells_of_failure)
        if remark:
            doubt = f"says “{remark}” of a result that would be ranked"
            column.ask(doubt, "correct", "notes", "ignore")


def _is_called_wrong(name: str) -> bool:
    """Whether a failure follows it in brackets, as in `vectorized (incorrect)`."""
    parts = cells.bracketed(name)
    return bool(parts and cells.failure_in(parts[1]))


def _doubt_names(columns: list[Column], series: list[ResultSeries]) -> None:
    for column in with_role(columns, "implementation"):
        if column.is_given:
            continue
        name = _first_unjudged(column, series, _is_called_wrong)
        if name:
            doubt = f"names “{name}”, which would be ranked unless its row is removed"
            column.ask(doubt, "implementation", "ignore")


def settle_verdicts(columns: list[Column], series: list[ResultSeries]) -> set[str]:
    """Returns the keys of the implementations that count as checked without a verdict."""
    table = columns[0].table
    _doubt_own_words(columns)
    errors = [
        column
        for column in with_role(columns, "figure", "ignore")
        if column.words & words.ERRORS or column.key in words.FAILURE_COUNTS or column.is_similarity
    ]
    _doubt_errors(errors, series)
    _doubt_remarks(columns, series)
    _doubt_names(columns, series)
    tolerance = table.fact("tolerance").any_number() if table.peek("tolerance") else math.inf
    errors = [c for c in errors if any(error_in(t, c) > tolerance for t in set(c.written()))]
    verdicts = with_role(columns, "correct", "status")
    failing = [c for c in verdicts if any(_fails(c, text) for text in set(c.written()))]
    is_wide = len({each.implementation for each in series}) > 1
    shared = [c for c in (*failing, *errors) if is_wide and not owners_of(c, series)]
    references = _references(series, shared)
    for each in series:
        each.errors = [column for column in errors if each in (owners_of(column, series) or series)]
        if key_of(each.implementation) in references:
            each.companions = [column for column in each.companions if column not in shared]
            each.errors = [column for column in each.errors if column not in shared]
    for column in with_role(columns, "correct"):
        is_explained = owners_of(column, series) or words.names_a_reference(column.name)
        if column.name and column.is_flag and not (column.is_fixed or is_explained):
            column.propose("correct", "it may be a check of the output, and no setting")
    return references if with_role(columns, "correct") else set()
