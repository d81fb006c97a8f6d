"""The tables that can be frozen, each found by the address of its page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.http import QueryDict
from django.urls import Resolver404, resolve, reverse

from runs.db.snapshot import snapshot
from runs.models import Run, Source
from runs.policy import caveats, scores
from runs.policy.baselines import BASELINE_RULES
from runs.policy.frozen import FrozenTable, Heading, Line
from runs.queries import directory, groups
from runs.queries.comparison import FEWEST, MOST, Comparison, find_runs
from runs.queries.head_to_head import head_to_head
from runs.queries.lookup import NotFound
from runs.suites.level_table import LevelFilters
from runs.suites.levels import setups
from runs.suites.queries import find_board
from runs.suites.scoreboard import Scoreboard, find_row, system_of
from runs.suites.tables import BoardFilters, ProblemFilters, barred_column, in_reading_order
from runs.tables.cases import HeadToHeadFilters
from runs.tables.column import Column
from runs.tables.models import FROZEN_KERNELS, KernelFilters
from runs.tables.ranking import RANKING, RankingFilters, verdict_beside
from runs.tables.shape import instant
from runs.tables.table import Table

_RANK_RULE = (
    "Ranks are dense, among the runs of one workload, protocol and environment that passed and "
    "were neither held nor corrected."
)


def _headed(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.heading]


def _headings(columns: Iterable[Column]) -> list[Heading]:
    return [Heading(column.name, column.heading, column.kind) for column in _headed(columns)]


def _cell(value: Any) -> float | str | None:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, datetime):
        return instant(value)
    return str(value) or None


def _line(columns: Iterable[Column], row: Any, digests: Sequence[str]) -> Line:
    return Line([_cell(column.read(row)) for column in _headed(columns)], digests)


def _credits(sources: Iterable[Source]) -> list[str]:
    return sorted(source.credit for source in set(sources))


def _first(total: int) -> list[str]:
    return caveats.first_rows(settings.LIMITS.api_page_rows, total)


def _address(route: str, *arguments: str, **query: Any) -> str:
    stated = {name: value for name, value in query.items() if value}
    return reverse(route, args=arguments, query=stated)


def _case_of(run: Run) -> str:
    parts = (run.group.workload, run.group.protocol, run.group.environment)
    named = [str(parts[0] or ""), str(parts[1] or ""), parts[2].summary if parts[2] else ""]
    return " · ".join(filter(None, named))


def _title(runs: Sequence[Run], kind: str) -> str:
    """Until their workload is held, the runs of one group may each name another operation."""
    names = {run.operation_name for run in runs}
    operation = names.pop() if len(names) == 1 else "One workload"
    return f"{operation} on {runs[0].hardware_name}: {kind}"


def _ranking(query: QueryDict, key: str) -> FrozenTable:
    group = groups.home_group(groups.find_listed_group(key))
    table = RankingFilters().table(group, groups.source_order(group))
    runs = table.page(settings.LIMITS.api_page_rows).rows
    if not runs:
        raise NotFound("No run of that group is ranked, so there is no ranking to freeze.")
    return FrozenTable(
        _title(runs, "ranking"),
        _case_of(runs[0]),
        [_RANK_RULE, scores.close_rule(group.noise_band)],
        [*table.caveats, *_first(group.size)],
        _credits(run.source for run in runs),
        _headings(table.columns),
        "value",
        [_line(table.columns, run, [run.digest]) for run in runs],
        group.get_absolute_url(),
    )


def _compared_columns(comparison: Comparison) -> list[Column]:
    """A ranking's, but with gaps to the best of these runs, and with no rank across groups."""
    best = comparison.ranked[0] if comparison.gap else None
    columns = {column.name: column for column in _headed(RANKING)}
    columns["gap"] = replace(columns["gap"], source=lambda run: verdict_beside(best, run))
    if comparison.same_group:
        return list(columns.values())
    del columns["rank"], columns["group_size"]
    return [
        *columns.values(),
        Column("operation", str, "operation_name", heading="Operation"),
        Column("hardware", str, "hardware_name", heading="Hardware"),
        Column("case", str, _case_of, heading="Case and set-up"),
    ]


def _comparison(query: QueryDict) -> FrozenTable:
    refs = list(dict.fromkeys(filter(None, query.getlist("run"))))
    runs = find_runs(refs[: MOST + 1])
    if not FEWEST <= len(runs) <= MOST:
        raise NotFound(f"A comparison holds {FEWEST} to {MOST} runs.")
    comparison, first = Comparison(runs), runs[0]
    columns = _compared_columns(comparison)
    title, subject = _title(runs, "comparison"), _case_of(first)
    rules = [_RANK_RULE, scores.close_rule(first.group.noise_band)]
    warnings = comparison.caveats
    if not comparison.same_group:
        title, subject = f"{len(runs)} runs side by side", ""
        rules, warnings = [], [caveats.DIFFERENT_GROUPS]
    return FrozenTable(
        title,
        subject,
        rules,
        warnings,
        _credits(run.source for run in runs),
        _headings(columns),
        "value" if comparison.same_group else "",
        [_line(columns, run, [run.digest]) for run in runs],
        _address("compare", run=[run.hex for run in runs]),
    )


def _case_lines(table: Table) -> list[Line]:
    return [
        _line(table.columns, case, [run.digest for run in case.runs if run])
        for case in table.rows[: settings.LIMITS.api_page_rows]
    ]


def _implementations(query: QueryDict) -> FrozenTable:
    filters = HeadToHeadFilters.read(query)
    filters.result = ""
    result = head_to_head(filters.a, filters.b)
    setup = result.chosen(filters.series)
    group, table = setup.group, filters.table(result, setup)
    summary = group.environment.summary if group.environment else ""
    return FrozenTable(
        f"Two implementations on {group.hardware or 'hardware not held yet'}, case by case",
        " · ".join(filter(None, [str(group.protocol or ""), summary, setup.scope])),
        [
            "Each case takes each side’s best ranked run. A speedup above 1 is better than the "
            "baseline.",
            scores.close_rule(group.noise_band),
        ],
        [*table.caveats, *_first(len(table.rows))],
        _credits(run.source for case in setup.cases for run in case.runs if run),
        _headings(table.columns),
        "speedup",
        _case_lines(table),
        _address("head-to-head", a=filters.a, b=filters.b, series=result.setups.index(setup) + 1),
    )


def _of_board(scoreboard: Scoreboard, title: str, **rest: Any) -> FrozenTable:
    board = scoreboard.board
    credits = _credits([board.source])
    return FrozenTable(f"{board}: {title}", board.setup, scoreboard.rules, credits=credits, **rest)


def _lines_citing(columns: Sequence[Column], rows: list[Any], cited: list[list[int]]) -> list[Line]:
    """`cited` has the ids of each row's runs."""
    runs = Run.objects.filter(id__among={run for ids in cited for run in ids})
    digests = dict(runs.values_list("id", "manifest_id"))
    return [
        _line(columns, row, [digests[run] for run in ids])
        for row, ids in zip(rows, cited, strict=True)
    ]


def _scoreboard(query: QueryDict, slug: str) -> FrozenTable:
    filters = BoardFilters.read(query)
    board = find_board(slug, filters.board)
    scoreboard = Scoreboard(board, filters.baseline)
    table = filters.first_rows(scoreboard, settings.LIMITS.api_page_rows)
    rows, base = table.rows, scoreboard.baseline
    if base and base not in rows:
        base.is_baseline = True
        rows.append(base)
    sheet = scoreboard.sheet(scoreboard.runs)
    assert sheet
    cited = [[entry.id for entry in sheet.picks_of(system_of(row)).values()] for row in rows]
    columns = in_reading_order(scoreboard, table.columns)
    return _of_board(
        scoreboard,
        "scoreboard",
        caveats=table.caveats,
        columns=_headings(columns),
        barred=barred_column(scoreboard),
        lines=_lines_citing(columns, rows, cited),
        origin=_address("suite", slug, board=board.key, baseline=base and base.ref),
    )


def _levels(query: QueryDict) -> FrozenTable:
    filters = LevelFilters.read(query)
    levels = filters.levels(setups())
    table, board, base = filters.table(levels), levels.boards[0], levels.baseline
    cited: list[list[int]] = [[] for _ in table.rows]
    for scoreboard in levels.scoreboards:
        sheet = scoreboard.sheet(scoreboard.runs)
        assert sheet
        # The subject names the baseline, so every row rests on its runs.
        timed = sheet.references.get(system_of(base), {}) if base else {}
        for row, ids in zip(table.rows, cited, strict=True):
            system = system_of(row.system)
            for entries in (
                timed,
                sheet.picks.get(system, {}),
                sheet.later_samples.get(system, {}),
            ):
                ids.extend(entry.id for entry in entries.values())
    return FrozenTable(
        str(levels),
        f"{board.setup}, against {base}" if base else board.setup,
        levels.rules,
        table.caveats,
        _credits([board.source]),
        _headings(table.columns),
        table.page_columns[0].name,
        _lines_citing(table.columns, table.rows, cited),
        _address(
            "suite-levels",
            board=board.key,
            baseline=base and base.ref,
            p=f"{levels.p:g}",
            k=levels.k,
        ),
    )


def _problems(query: QueryDict, slug: str, key: str, system: str) -> FrozenTable:
    filters = ProblemFilters.read(query)
    filters.result = ""
    scoreboard = Scoreboard(find_board(slug, key), filters.baseline)
    problems, base = scoreboard.problems_of(find_row(scoreboard.board, system)), scoreboard.baseline
    table = filters.table(problems)
    return _of_board(
        scoreboard,
        "one system’s problems",
        caveats=[*table.caveats, *_first(max(len(problems.cases), problems.row.attempted))],
        columns=_headings(table.columns),
        barred="speedup" if base else "score",
        lines=_case_lines(table),
        origin=_address("suite-system", slug, key, problems.row.ref, baseline=base and base.ref),
    )


def _model(query: QueryDict, slug: str) -> FrozenTable:
    filters = KernelFilters.read(query)
    filters.insist()
    kernels = filters.kernels(directory.find_model(slug))
    picks = kernels.picks
    if not picks:
        raise NotFound("No operation of that model has a ranked result there to freeze.")
    warnings = kernels.caveats
    if kernels.unmeasured:
        warnings.append(caveats.operations_not_measured(len(kernels.unmeasured)))
    bands = sorted({pick.group.noise_band for pick in picks if pick.rival})
    return FrozenTable(
        f"Kernels for {kernels.name} on {kernels.hardware}",
        f"Each operation at its case nearest to {kernels.tokens:,} tokens in one call",
        [*BASELINE_RULES, *map(scores.close_rule, bands)],
        warnings,
        _credits(run.source for pick in picks for run in pick.runs),
        _headings(FROZEN_KERNELS),
        "",
        [
            _line(FROZEN_KERNELS, entry, [run.digest for run in pick.runs])
            for entry, pick in zip(kernels.measured, picks, strict=True)
        ],
        kernels.address,
    )


_BY_ROUTE: dict[str, Callable[..., FrozenTable]] = {
    "group": _ranking,
    "model": _model,
    "compare": _comparison,
    "head-to-head": _implementations,
    "suite": _scoreboard,
    "suite-levels": _levels,
    "suite-system": _problems,
}


def table_at(address: str) -> FrozenTable:
    """The whole table, whatever page or filter the address asks for. Raises NotFound, Withdrawn."""
    try:
        parts = urlsplit(address)
        match = resolve(unquote(parts.path))
        build = _BY_ROUTE[match.view_name]
    except (ValueError, Resolver404, KeyError):
        raise NotFound("That is no address of a table that can be frozen.") from None
    if "\0" in unquote(address):
        raise NotFound("An address cannot hold a null character.")
    with snapshot():
        return build(QueryDict(parts.query), **match.kwargs)
