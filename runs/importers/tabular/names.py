"""Which columns name the operation and the implementation, if no template heading has said so."""

from collections import Counter
from functools import partial

from runs.importers.tabular import cells, words
from runs.importers.tabular.cases import case_in, split_case
from runs.importers.tabular.columns import Column, with_role

_ONLY_NAMES = "nothing else names the code"


def _headed(columns: list[Column], headings: tuple[str, ...]) -> list[Column]:
    free = {column.key: column for column in with_role(columns, "") if not column.has_fractions}
    return [free[key] for key in headings if key in free]


def take_varying_implementation(columns: list[Column]) -> None:
    """A `backend` that varies makes the table a long one, whatever its other headings are."""
    varying = [c for c in _headed(columns, words.IMPLEMENTATION_HEADINGS) if c.varies]
    if varying and not with_role(columns, "implementation"):
        varying[0].take("implementation")


def _has_operation(columns: list[Column]) -> bool:
    return bool(with_role(columns, "operation") or columns[0].table.fact("operation"))


def _propose_split(column: Column, columns: list[Column]) -> bool:
    """For cells such as `RMSNorm (Triton)`, if rows meet once they are parted."""
    pairs = [pair for pair in map(cells.bracketed, column.sample) if pair]
    if not pairs and column.lists_operations:  # Such as `softmax_naive`.
        parts = map(cells.two_parts, column.sample)
        pairs = [(op, code) for op, code in parts if words.is_operation(op) and not case_in(code)]
    outer, inner = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    if len(pairs) < len(column.sample) or len(outer) == len(pairs) or len(inner) < 2:
        return False
    if all(map(case_in, inner)):
        role = "implementation+parameter"
    elif with_role(columns, "operation"):
        return False
    elif all(map(words.operations_in, inner)):
        role = "implementation+operation"
    elif any(map(words.operations_in, outer)) or not _has_operation(columns):
        role = "operation+implementation"
    else:
        return False
    column.propose(role, "each cell holds two names")
    split_cells(column, columns)
    return True


def _part(place: int, text: str) -> str:
    return cells.two_parts(text)[place]


def split_cells(column: Column, columns: list[Column]) -> None:
    """Adds a column for each part of one that has two roles."""
    for place, role in enumerate(column.role.split("+")):
        heading = "case" if role == "parameter" else role
        key = column.table.add_column(heading, column.key, partial(_part, place))
        columns.append(Column(column.table, key))
        columns[-1].take(role, is_fixed=True)


def _name_the_code(column: Column, columns: list[Column], reason: str) -> None:
    """For the one column of names in a table whose code is not named otherwise."""
    if _propose_split(column, columns):
        return
    if column.lists_operations and not _has_operation(columns):
        column.propose("operation", "it names several operations")
    elif column.lists_operations and not with_role(columns, "operation"):
        choices = ("operation", "implementation", "operation+implementation")
        column.ask("may name operations or code", *choices)
    elif _holds_cases(column, columns):
        doubt = "seems to hold a case in each name, yet all rows would rank together"
        column.ask(doubt, "implementation+parameter", "implementation", "operation")
    elif reason:
        column.propose("implementation", reason)
    else:
        column.take("implementation")


def _holds_cases(column: Column, columns: list[Column]) -> bool:
    """With `naive_1024` and `naive_2048` as implementations, small cases would beat large ones."""
    if any(c.varies and (c.is_known_parameter or c.role in ("shape", "axes")) for c in columns):
        return False
    parts = [split_case(text[:200]) for text in column.sample]
    names = Counter(name for name, case in parts if case)
    return names.total() == len(parts) > len(names)


def _name_the_operation(column: Column, columns: list[Column]) -> None:
    """For a column such as `kernel`, where something else names the code."""
    has_reference = any(words.names_a_reference(c.heading) for c in with_role(columns, "value"))
    is_likely = has_reference or any(map(words.operations_in, column.sample))
    has_library = any(map(words.names_a_reference, column.sample))
    if has_library and not is_likely and with_role(columns, "implementation"):
        column.propose("implementation", "it names a library")
    elif column.varies and column.table.fact("operation") and not is_likely:
        column.ask("may name operations or code", "operation", "implementation", "parameter")
    else:
        column.propose("operation", "something else names the code")


def find_names(columns: list[Column], headings_name_code: bool) -> None:
    def has_code() -> bool:
        return headings_name_code or bool(with_role(columns, "implementation"))

    is_given = bool(columns[0].table.peek("implementation"))
    names = _headed(columns, words.NAME_HEADINGS)
    is_rivalry = any(column.may_list_rivals for column in names) and _has_operation(columns)
    for column in _headed(columns, words.IMPLEMENTATION_HEADINGS)[:1]:
        if not has_code() and not is_rivalry:
            column.take("implementation")
    for column in names:
        if not has_code() and (with_role(columns, "operation") or not is_given):
            _name_the_code(column, columns, "")
        elif not with_role(columns, "operation"):
            _name_the_operation(column, columns)
    if has_code() or is_given or with_role(columns, "project", "undecided"):
        return
    texts = [c for c in with_role(columns, "") if c.varies and not (c.is_numeric or c.is_setting)]
    for column in texts:
        if column.lists_operations and not _has_operation(columns):
            _name_the_code(column, columns, _ONLY_NAMES)
    unknown = [column for column in with_role(texts, "") if not column.is_known_parameter]
    versions = [c for c in with_role(columns, "version") if c.varies and not c.is_given]
    if has_code():
        return
    if versions:
        versions[0].propose("implementation", _ONLY_NAMES)
    elif len(unknown) == 1:
        _name_the_code(unknown[0], columns, _ONLY_NAMES)
    else:
        for column in unknown:
            column.ask("may name what was timed", "implementation", "operation", "parameter")
