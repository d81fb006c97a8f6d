"""Chooses the columns that are ranked."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from runs.importers.tabular import words
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.series import are_operations, series_of
from runs.importers.tabular.strays import doubt_strays, doubt_values

_PREFERENCE = ("time", "value", "", "rate", "size")
_CENTRAL_STATISTICS = ("", "mean", "median")
_RANKABLE_STATISTICS = (*_CENTRAL_STATISTICS, "minimum", "best")


def _measures(columns: list[Column]) -> list[Column]:
    def is_measure(column: Column) -> bool:
        if column.parsed.is_measure:
            is_plain = column.parsed.scale or not column.parsed.name
            return bool(is_plain or column.is_numeric or not column.distinct)
        is_size = column.cell_quantity == "size" and column.is_known_parameter
        return bool(column.cell_quantity) and not is_size

    measures = list(filter(is_measure, with_role(columns, "")))
    if len(measures) == 1 and _is_the_size_of_the_case(measures[0], columns):
        measures.pop().take("parameter")
    names = {column.name for column in measures}
    for column in list(measures):
        name, _, last = column.name.rpartition("_")
        # A range has two ends, while a lone `torch_high` may be a precision.
        is_range = sum(f"{name}_{end}" in names for end in words.BOUNDS) == 2
        if last in words.BOUNDS and name in names and is_range:
            column.parsed = replace(column.parsed, name=column.parsed.name[: len(name)])
            column.take("figure")
            measures.remove(column)
    return measures


def _is_the_size_of_the_case(column: Column, columns: list[Column]) -> bool:
    """As `Buffer (KB)` is, in front of results that state no unit."""
    is_size = column.quantity == "size" and not column.words & words.QUANTITIES.keys()
    others = [c for c in with_role(columns, "") if c is not column and not c.is_known_parameter]
    is_long = any(not c.is_numeric for c in others) or with_role(columns, "implementation")
    return is_size and not is_long and any(other.has_fractions for other in others)


def _metric(column: Column) -> tuple[str, str]:
    scales = [column.parsed.scale, *(found.scale for found in column.quantities)]
    unit = min((scale.unit for scale in scales if scale), default="")
    return column.quantity, "" if column.quantity == "time" else unit


def _best(rivals: list[Column], is_ours: bool) -> list[Column]:
    """Of one implementation's measures, those with the best claim to be ranked."""
    if is_ours:
        # Our template ranks its `value`, or else the first of a mean and a median.
        plain = [c for c in rivals if c.parsed.statistic in _CENTRAL_STATISTICS]
        own = [c for c in plain if c.parsed.statistic or c.words & {"value"}]
        rivals = [c for c in own if "value" in c.words] or rivals
    sizes = Counter(map(_metric, rivals))

    def merit(column: Column) -> tuple[object, ...]:
        statistic = column.parsed.statistic
        return (
            not column.distinct,
            statistic not in _RANKABLE_STATISTICS,
            _PREFERENCE.index(column.quantity),
            statistic not in _CENTRAL_STATISTICS,
            -sizes[_metric(column)],
            _metric(column)[1] != "tflops",
            _metric(column),
        )

    least = min(map(merit, rivals))
    best = [column for column in rivals if merit(column) == least]
    if len({column.name for column in best}) > 1:
        return best
    if len({column.parsed.statistic for column in best}) > 1:
        if not is_ours:
            first = min(column.parsed.statistic for column in best)
            return _best([column for column in best if column.parsed.statistic == first], is_ours)
        return best[:1]
    # The same figure twice, as in ms and in µs: the finer unit has lost fewer digits.
    scales = [column.parsed.scale for column in best]
    if all(scales) and len(set(scales)) == len(best):
        return [
            min(best, key=lambda column: column.parsed.scale.factor if column.parsed.scale else 0)
        ]
    return best


def _choose_one(rivals: list[Column], is_ours: bool) -> None:
    """Or several, if their headings are cases and so do not compete."""
    best = _best(rivals, is_ours)
    is_apart = len({column.name for column in best}) == len(best)
    are_cases = is_apart and not any(series_of(column).implementation for column in best)
    for column in best:
        if column.parsed.statistic not in _RANKABLE_STATISTICS:
            column.ask("is no typical result, but the only one", "value", "figure")
        elif len(best) == 1 or are_cases or are_operations(best):
            column.take("value")
        else:
            other = next(each.heading for each in best if each is not column)
            column.ask(f"may be the result to rank, and so may {other}", "value", "figure")


def _choose_many(named: list[Column], is_tritons: bool) -> None:
    """The same metric for every implementation, so that they rank together."""
    by_name: dict[str, list[Column]] = {}
    for column in named:
        by_name.setdefault(column.name, []).append(column)
    shares = Counter(m for each in by_name.values() for m in set(map(_metric, each)))
    # Times of several implementations outrank rates, even if those are more.
    widest = [m for m, count in shares.items() if count == max(shares.values())]
    metrics = [("time", "")] if shares["time", ""] > 1 else widest
    if max(shares.values()) > 1:
        metrics = [_metric(_best([c for c in named if _metric(c) in metrics], False)[0])]
    for rivals in by_name.values():
        fitting = [column for column in rivals if _metric(column) in metrics]
        if max(shares.values()) == 1 and not is_tritons:
            rivals[0].ask("has another unit than the other results", "value", "figure")
        elif fitting or is_tritons:
            _choose_one(fitting or rivals, False)
        elif words.names_an_implementation(rivals[0].parsed.name):
            rivals[0].ask("has another unit than the other results", "value", "figure")


def _choose_unlabelled(columns: list[Column]) -> None:
    """No heading has a unit, as in Triton's files: axes, then a column for each implementation."""
    numeric = [column for column in with_role(columns, "") if column.is_numeric]
    free = [
        column
        for column in numeric
        if not column.is_known_parameter
        or (column.has_fractions and words.names_an_implementation(column.heading))
    ]
    for before, column in pairwise(numeric):
        follows_results = before in free and before.has_fractions and column.has_points
        if column not in free and (column.is_measured or follows_results):
            column.ask("may be part of the case, or results", "parameter", "value", "figure")
    has_axis = len(free) < len(with_role(columns, "", "parameter", "shape", "operation"))
    seen = False
    for column in list(free):
        is_code = words.names_an_implementation(column.heading)
        if column is free[0] and not has_axis and not is_code:
            column.take("parameter")
        elif column.words & words.TUNING and not column.has_fractions and not is_code:
            continue
        elif column.has_fractions or is_code or (seen and column.has_points):
            seen = True
            column.role = "measure"
        else:
            column.ask("may be part of the case, or results", "parameter", "value", "figure")
    found = with_role(columns, "measure")
    for column in found:
        column.role = ""
    by_name: dict[str, list[Column]] = {}
    for column in found:
        by_name.setdefault(column.name, []).append(column)
    for rivals in by_name.values():
        _choose_one(rivals, False)
        for column in with_role(rivals, ""):
            column.take("figure")
    doubt_strays([column for column in with_role(columns, "value") if not column.is_fixed])


def choose_values(columns: list[Column], *, is_ours: bool, is_tritons: bool) -> None:
    measures = _measures(columns)
    named = [column for column in measures if column.parsed.name]
    unnamed = [column for column in measures if not column.parsed.name]
    is_long = bool(with_role(columns, "implementation")) or any(
        column.key in words.IMPLEMENTATION_HEADINGS and column.varies for column in columns
    )
    # `time_ms` beside a column of kernels is theirs, whatever `baseline_ms` is.
    is_long |= any(c.quantity == "time" and not c.parsed.statistic for c in unnamed) and any(
        c.key in words.NAME_HEADINGS
        and c.varies
        and c.names_implementations
        and c.operations_named < 2
        for c in with_role(columns, "")
    )
    if with_role(columns, "value"):
        if not is_long:
            _complete(columns, named)
    elif not measures and is_long:
        _choose_unlabelled_long(columns)
    elif not measures:
        _choose_unlabelled(columns)
    elif is_long:
        has_own = any(
            c.parsed.statistic in _CENTRAL_STATISTICS and c.quantity != "size" for c in unnamed
        )
        timed = any(c.quantity == "time" for c in named) and not is_ours
        timed &= all(c.quantity in ("rate", "size") for c in unnamed)
        _choose_one(unnamed if has_own and not timed else measures, is_ours)
    else:
        _choose_wide(named, unnamed, is_ours, is_tritons)
    for column in with_role(measures, ""):
        column.take("figure")
    doubt_values(columns, measures, is_long)


def _complete(columns: list[Column], named: list[Column]) -> None:
    """To mark one implementation's column as ranked must not drop the others."""
    chosen = with_role(columns, "value")
    if not all(column.parsed.name for column in chosen):
        return
    kinds = {(_metric(c), c.parsed.statistic) for c in chosen}
    for column in named:
        is_new = column.name not in [c.name for c in with_role(columns, "value")]
        if is_new and (_metric(column), column.parsed.statistic) in kinds:
            column.take("value")
    if any(column.quantity for column in chosen):
        return
    if named:
        _choose_many(named, is_tritons=True)
    else:
        _choose_unlabelled(columns)


def _choose_unlabelled_long(columns: list[Column]) -> None:
    free = [c for c in with_role(columns, "") if c.is_numeric]
    cases = [column for column in free if not series_of(column).implementation]
    for column in cases:
        column.take("value")
    for column in [] if cases else free:
        if not column.is_known_parameter:
            column.ask("may be the result to rank", "value", "figure", "parameter")


def _choose_wide(
    named: list[Column], unnamed: list[Column], is_ours: bool, is_tritons: bool
) -> None:
    central = [c for c in unnamed if c.parsed.statistic in _CENTRAL_STATISTICS]
    if len({column.name for column in named}) < 2 and not central:
        return _choose_one([*named, *unnamed], is_ours)
    if not central:
        return _choose_many(named, is_tritons)
    own = _best(central, is_ours)[0]
    rank = _PREFERENCE.index
    is_time = rank(own.quantity) < rank("rate")
    rivals = [c for c in named if c.quantity == own.quantity or c.quantity == "time"]
    if is_ours or not rivals:
        _choose_one(unnamed, is_ours)
    elif not is_time and len({c.name for c in rivals if c.quantity == "time"}) > 1:
        _choose_many(named, is_tritons)
    elif not is_time and any(column.quantity == "time" for column in rivals):
        _choose_one([*named, *unnamed], is_ours)
    else:
        own.take("value")
        for column in rivals:
            if words.names_an_implementation(column.parsed.name):
                column.ask(f"may be another implementation than {own.heading}", "value", "figure")
