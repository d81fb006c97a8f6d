"""Chooses the columns that are ranked."""

import re
from collections import Counter
from dataclasses import replace

from runs.importers.tabular import words
from runs.importers.tabular.cases import case_in, mentions_a_device
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.series import kind_of_headings
from runs.importers.tabular.sheets import says_memory
from runs.importers.tabular.units import scale_of

_PREFERENCE = ("time", "value", "", "rate", "size")
_CENTRAL = ("", "mean", "median")
_RANKABLE = (*_CENTRAL, "minimum", "best")


def _is_measure(column: Column) -> bool:
    if column.parsed.is_measure:
        is_plain = column.parsed.scale or not column.parsed.name
        return bool(is_plain or column.is_numeric or not column.distinct)
    is_size = column.cell_quantity == "size" and column.is_known_parameter
    return bool(column.cell_quantity) and not is_size


def _unlabelled(columns: list[Column]) -> list[Column]:
    """Numbers that no heading or unit explains."""
    free = [column for column in with_role(columns, "") if column.is_numeric]
    return [c for c in free if not _is_measure(c) and not c.is_known_parameter]


def _set_ranges_aside(columns: list[Column]) -> None:
    """`mine_lo_ms` and `mine_hi_ms` go with `mine_ms`. A lone `torch_high` may be a precision."""
    names = {column.name for column in columns}
    for column in filter(_is_measure, columns):
        name, _, last = column.name.rpartition("_")
        ends = [end for end in words.BOUNDS if f"{name}_{end}" in names]
        if name in names and last in ends and len(ends) == 2:
            column.parsed = replace(column.parsed, name=column.parsed.name[: len(name)])
            if not column.role:
                column.propose("figure", "it is one end of a range")


def _measures(columns: list[Column]) -> list[Column]:
    """The columns with a time, a rate or a size, unless the results seem to be in others."""
    _set_ranges_aside(columns)
    measures = list(filter(_is_measure, with_role(columns, "")))
    given = scale_of(columns[0].table.peek("unit")[:100])
    other_kinds = {"rate", "size"} - {given.quantity} if given else {"size"}
    if any(column.has_fractions for column in _unlabelled(columns)) and all(
        column.quantity in other_kinds for column in measures
    ):
        for column in measures:
            is_of_the_case = column.quantity == "size" and not says_memory(column.heading)
            column.propose("parameter" if is_of_the_case else "figure", "others hold the results")
        return []
    return measures


def _metric(column: Column) -> tuple[str, str]:
    scales = [column.parsed.scale, *(found.scale for found in column.quantities)]
    unit = min((scale.unit for scale in scales if scale), default="")
    return column.quantity, "" if column.quantity == "time" else unit


def _best(rivals: list[Column]) -> list[Column]:
    """Of one implementation's measures, those with the best claim to be ranked."""
    sizes = Counter(map(_metric, rivals))

    def merit(column: Column) -> tuple[object, ...]:
        statistic = column.parsed.statistic
        return (
            not column.distinct,
            not ("value" in column.words and statistic in _CENTRAL),
            statistic not in _RANKABLE,
            _PREFERENCE.index(column.quantity),
            statistic not in _CENTRAL,
            -sizes[_metric(column)],
            _metric(column)[1] != "tflops",
            _metric(column),
        )

    least = min(map(merit, rivals))
    best = [column for column in rivals if merit(column) == least]
    means = {column.name for column in best if column.parsed.statistic == "mean"}
    best = [c for c in best if not (c.parsed.statistic == "median" and c.name in means)]
    # The same figure twice, as in ms and in µs: the finer unit has lost fewer digits.
    factors = {column.parsed.scale.factor: column for column in best if column.parsed.scale}
    if len(factors) == len(best) and len({(c.name, c.parsed.statistic) for c in best}) == 1:
        return [factors[min(factors)]]
    return best


def _rank(column: Column, rivals: list[Column], reason: str = "") -> None:
    """Makes it the ranked column: for certain only if it is plainly the typical result."""
    if column.parsed.statistic not in _RANKABLE:
        return column.ask("is no typical result, but the only one", "value", "figure")
    if column.parsed.statistic not in _CENTRAL:
        reason = "the table has no mean or median"
    elif column.quantity == "size" and not says_memory(column.heading):
        reason = "the table has no time or rate"
    elif any(c.quantity == column.quantity and _metric(c) != _metric(column) for c in rivals):
        reason = "only one of the rates can be ranked"
    elif column.parsed.name and re.search("[_ ]s$", column.heading) and len(column.words) < 3:
        reason = "its “s” may stand for seconds"
    if reason:
        return column.propose("value", reason)
    return column.take("value")


def _choose_one(rivals: list[Column], reason: str = "") -> None:
    best = _best(rivals)
    statistics = {column.parsed.statistic for column in best}
    if len(best) == 1:
        _rank(best[0], rivals, reason)
    elif len({column.name for column in best}) == 1 and len(statistics) == len(best):
        _rank(best[0], rivals, f"it stands before “{best[1].heading}”")
    else:
        for column in best:
            other = next(each.heading for each in best if each is not column)
            column.ask(f"may be the result to rank, and so may {other}", "value", "figure")


def _choose_for_each_name(named: list[Column]) -> None:
    """The same metric for every name, so that they rank together."""
    by_name: dict[str, list[Column]] = {}
    for column in named:
        by_name.setdefault(column.name, []).append(column)
    shares = Counter(metric for each in by_name.values() for metric in set(map(_metric, each)))
    # Times of several implementations outrank rates, even if those are more.
    widest = [metric for metric, count in shares.items() if count == max(shares.values())]
    metrics = [("time", "")] if shares["time", ""] > 1 else widest
    metric = _metric(_best([column for column in named if _metric(column) in metrics])[0])
    for rivals in by_name.values():
        fitting = [column for column in rivals if _metric(column) == metric]
        if shares[metric] == 1 and len(by_name) > 1:
            rivals[0].ask("has another unit than the other results", "value", "figure")
        elif fitting:
            _choose_one(fitting)
        else:
            rivals[0].propose("figure", "it has another unit than the results")


def _choose_for_rows(measures: list[Column], columns: list[Column]) -> None:
    """Each row is one implementation, so other measures are figures or else other cases."""
    plain = [c for c in measures if set(words.words_in(c.parsed.name)) <= words.CLOCKS]
    own = [c for c in plain if c.parsed.statistic in _CENTRAL and c.quantity != "size"]
    unnamed = [column for column in plain if not column.parsed.name]
    if own:
        has_unnamed = any(c in own and c.quantity != "rate" for c in unnamed)
        has_better = own[0].quantity == "rate" and any(c.quantity == "time" for c in measures)
        reason = "the times may be another's" if has_better and len(own) == len(plain) else ""
        return _choose_one(unnamed if has_unnamed else plain, reason)
    best = _best(measures)
    if len({column.name for column in best}) > 1 and _are_cases(best):
        return _choose_for_each_name([column for column in measures if column.parsed.name])
    has_count = any(
        column.key in words.COUNT_HEADINGS or column.key == "calls" for column in columns
    )
    is_scaled = re.search(r"(?<![a-z])x?\d", best[0].parsed.name) and not _are_cases(best)
    if len(best) == 1 and (is_scaled or (has_count and "total" in best[0].words)):
        return best[0].ask("may be the time of several calls, or have a factor", "value", "figure")
    return _choose_one(
        measures, "nothing else is plainly the result" if best[0].parsed.name else ""
    )


def _are_cases(values: list[Column]) -> bool:
    names = [column.parsed.name for column in values]
    if values[0].table.peek("headings") or any(map(mentions_a_device, names)):
        return True
    return kind_of_headings(values, has_code=False) not in ("implementation", "")


def _choose_unlabelled(columns: list[Column], has_code: bool) -> None:
    """No heading has a unit: first come the axes, and then the results."""
    free = _unlabelled(columns)
    others = with_role(columns, "", "parameter", "shape", "axes", "operation", "implementation")
    if len(free) == len(others):
        free = free[1:]
    results = [column for column in free if column.has_fractions or case_in(column.parsed.name)]
    if results:
        after = free[free.index(results[0]) :]
        results = [c for c in after if c in results or not (has_code or c.words & words.TUNING)]
    results = results or free
    if has_code and len(results) > 1 and not _are_cases(results):
        for column in results:
            column.ask("may be the result to rank", "value", "figure", "parameter")
        return
    for name in dict.fromkeys(column.name for column in results):
        rivals = [column for column in results if column.name == name]
        _choose_one(rivals, "it holds numbers and is no usual parameter")
        for column in with_role(rivals, ""):
            column.take("figure")


def _complete(columns: list[Column], named: list[Column]) -> None:
    """To mark one implementation's column as ranked must not drop the others."""
    chosen = with_role(columns, "value")
    kinds = {(_metric(column), column.parsed.statistic) for column in chosen}
    for column in named:
        is_new = column.name not in [c.name for c in with_role(columns, "value")]
        if is_new and (_metric(column), column.parsed.statistic) in kinds:
            column.take("value")
    if not any(column.quantity for column in chosen):
        if named:
            _choose_for_each_name(named)
        else:
            _choose_unlabelled(columns, has_code=False)


def _times_a_row(value: Column, columns: list[Column]) -> bool:
    """Whether it times the code that each row names, as `gpu_ms` does beside a `kernel` column."""
    names = [c for c in with_role(columns, "") if c.key in words.NAME_HEADINGS]
    return value.name in words.PHASES and any(column.may_list_rivals for column in names)


def choose_values(columns: list[Column]) -> None:
    measures = _measures(columns)
    named = [column for column in measures if column.parsed.name]
    has_code = bool(with_role(columns, "implementation"))
    typical = [c for c in measures if not c.parsed.name and c.parsed.statistic in _CENTRAL]
    timed_names = {column.name for column in named if column.quantity == "time"}
    has_own = any(c.quantity not in ("rate", "size") or len(timed_names) < 2 for c in typical)
    chosen = with_role(columns, "value")
    if chosen:
        if not has_code and all(c.parsed.name and not _times_a_row(c, columns) for c in chosen):
            _complete(columns, named)
    elif not measures:
        _choose_unlabelled(columns, has_code)
    elif has_code or has_own or len({column.name for column in named}) < 2:
        _choose_for_rows(measures, columns)
    else:
        _choose_for_each_name(named)
    for column in with_role(measures, ""):
        column.take("figure")
