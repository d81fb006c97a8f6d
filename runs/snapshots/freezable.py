"""The tables that can be frozen, each found by the address of its page."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from django.conf import settings
from django.http import QueryDict
from django.urls import Resolver404, resolve, reverse

from runs.db.snapshot import snapshot
from runs.models import Board, Run, Source
from runs.policy import caveats, scores
from runs.policy.frozen import Column, Line, Table
from runs.queries import groups
from runs.queries.case_columns import _column, _marks, case_columns
from runs.queries.cases import Case, arranged
from runs.queries.comparison import FEWEST, MOST, Comparison, find_runs
from runs.queries.head_to_head import head_to_head
from runs.queries.lookup import NotFound
from runs.suites.queries import Scoreboard, find_board, find_row, system_of
from runs.suites.tables import board_columns

_RANK_RULE = (
    "Ranks are dense, among the runs of one workload, protocol and environment that passed and "
    "were neither held nor corrected."
)


def _run_columns(best: Run | None) -> list[Column]:
    def verdict(run: Run) -> str | None:
        gap = best.gap_to(run) if best and run != best else None
        if gap is None:
            return None
        return "too close to call" if gap.too_close else "a real gap"

    return [
        _column("rank", "Rank", "count"),
        _column("group_size", "Ranked runs", "count", "group.size"),
        _column("implementation", "Implementation", "text", "implementation_name"),
        Column("project", "Project", "text", lambda run: run.project and run.project.name),
        _column("value", "Value", "value"),
        _column("unit", "Unit", "unit"),
        _column("metric", "Metric", "text", "group.metric_label"),
        Column("gap", "Gap to the best", "text", verdict),
        _column("source_score", "Source’s score", "score"),
        _column("status", "Status", "text"),
        _column("evidence", "Evidence", "text", "evidence_word"),
        Column("observed", "Observed", "text", lambda run: run.observed_at.date().isoformat()),
        Column("marks", "Marks", "text", _marks),
    ]


def _line(columns: Sequence[Column], row: Any, runs: Iterable[Run | None]) -> Line:
    return Line([column.read(row) for column in columns], [run.digest for run in runs if run])


def _credits(sources: Iterable[Source]) -> list[str]:
    return sorted(
        (source.attribution or source.name) + (source.license and f" ({source.license})")
        for source in set(sources)
    )


def _first(total: int) -> list[str]:
    return caveats.first_rows(settings.LIMITS.api_page_rows, total)


def _address(route: str, *arguments: str, **query: Any) -> str:
    stated = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return reverse(route, args=arguments) + (stated and f"?{stated}")


def _case_of(run: Run) -> str:
    parts = (run.group.workload, run.group.protocol, run.group.environment)
    named = [str(parts[0] or ""), str(parts[1] or ""), parts[2].summary if parts[2] else ""]
    return " · ".join(filter(None, named))


def _title(runs: Sequence[Run], kind: str) -> str:
    """Until their workload is held, the runs of one group may each name another operation."""
    names = {run.operation_name for run in runs}
    operation = names.pop() if len(names) == 1 else "One workload"
    return f"{operation} on {runs[0].hardware_name}: {kind}"


def _ranking(query: QueryDict, key: str) -> Table:
    group = groups.home_group(groups.find_listed_group(key))
    ranked = groups.ranked_runs(group).with_setup().order_by(*groups.ORDERS["rank"])
    if not (runs := list(ranked[: settings.LIMITS.api_page_rows])):
        raise NotFound("No run of that group is ranked, so there is no ranking to freeze.")
    columns, best = _run_columns(runs[0]), runs[0]
    by_source = groups.source_order(group)
    return Table(
        _title(runs, "ranking"),
        _case_of(best),
        [_RANK_RULE, scores.close_rule(group.noise_band)],
        [*(by_source.caveats if by_source else ()), *_first(group.size)],
        _credits(run.source for run in runs),
        columns,
        "value",
        [_line(columns, run, [run]) for run in runs],
        group.get_absolute_url(),
    )


def _comparison(query: QueryDict) -> Table:
    refs = list(dict.fromkeys(filter(None, query.getlist("run"))))
    if not FEWEST <= len(runs := find_runs(refs[: MOST + 1])) <= MOST:
        raise NotFound(f"A comparison holds {FEWEST} to {MOST} runs.")
    comparison, first = Comparison(runs), runs[0]
    best = comparison.ranked[0] if comparison.gap else None
    columns = _run_columns(best)
    title, subject = _title(runs, "comparison"), _case_of(first)
    rules = [_RANK_RULE, scores.close_rule(first.group.noise_band)]
    warnings = comparison.caveats
    if not comparison.same_group:
        title, subject = f"{len(runs)} runs side by side", ""
        rules, warnings = [], [caveats.DIFFERENT_GROUPS]
        columns = [
            *columns[2:],
            _column("operation", "Operation", "text", "operation_name"),
            _column("hardware", "Hardware", "text", "hardware_name"),
            Column("case", "Case and set-up", "text", _case_of),
        ]
    return Table(
        title,
        subject,
        rules,
        warnings,
        _credits(run.source for run in runs),
        columns,
        "value" if comparison.same_group else "",
        [_line(columns, run, [run]) for run in runs],
        _address("compare", run=[run.hex for run in runs]),
    )


def _case_lines(columns: Sequence[Column], cases: Sequence[Case], query: QueryDict) -> list[Line]:
    shown = arranged(cases, query.get("sort", ""))[: settings.LIMITS.api_page_rows]
    return [_line(columns, case, case.runs) for case in shown]


def _implementations(query: QueryDict) -> Table:
    sides = {name: query.get(name, "").strip() for name in "ab"}
    result = head_to_head(*sides.values())
    series = result.chosen(query.get("series", ""))
    group, columns = series.group, case_columns(series.names)
    summary = group.environment.summary if group.environment else ""
    return Table(
        f"Two implementations on {group.hardware or 'hardware not held yet'}, case by case",
        " · ".join(filter(None, [str(group.protocol or ""), summary, series.scope])),
        [
            "Each case takes each side’s best ranked run. A speedup above 1 is better than the "
            "baseline.",
            scores.close_rule(group.noise_band),
        ],
        [*result.caveats, *_first(len(series.cases))],
        _credits(run.source for case in series.cases for run in case.runs if run),
        columns,
        "speedup",
        _case_lines(columns, series.cases, query),
        _address("head-to-head", **sides, series=result.series.index(series) + 1),
    )


def _of_board(scoreboard: Scoreboard, title: str, **rest: Any) -> Table:
    board = scoreboard.board
    credits = _credits([board.source])
    return Table(f"{board}: {title}", board.setup, scoreboard.rules, credits=credits, **rest)


def _scoreboard(query: QueryDict, slug: str) -> Table:
    board = find_board(slug, query.get("board", ""))
    scoreboard, columns = Scoreboard(board, query.get("baseline", "")), board_columns(board)
    rows, base = scoreboard.rows_between(0, settings.LIMITS.api_page_rows), scoreboard.baseline
    if base and base not in rows:
        base.is_baseline = True
        rows.append(base)
    sheet = scoreboard.sheet(scoreboard.runs)
    assert sheet
    cited = [[entry.id for entry in sheet.picks_of(system_of(row)).values()] for row in rows]
    runs = Run.objects.filter(id__among=[run for ids in cited for run in ids])
    digests = dict(runs.values_list("id", "manifest_id"))
    lines = [
        Line([column.read(row) for column in columns], [digests[run] for run in ids])
        for row, ids in zip(rows, cited, strict=True)
    ]
    barred = {Board.Kind.SOL.value: "overall_score", Board.Kind.KERNELBENCH.value: "fast_1"}
    return _of_board(
        scoreboard,
        "scoreboard",
        caveats=[*scoreboard.caveats, *_first(scoreboard.size)],
        columns=columns,
        barred=barred.get(board.kind, "geomean_speedup"),
        lines=lines,
        origin=_address("suite", slug, board=board.key, baseline=base and base.ref),
    )


def _problems(query: QueryDict, slug: str, key: str, system: str) -> Table:
    scoreboard = Scoreboard(find_board(slug, key), query.get("baseline", ""))
    problems, base = scoreboard.problems_of(find_row(scoreboard.board, system)), scoreboard.baseline
    columns = case_columns([str(row) for row in (problems.row, base) if row])
    return _of_board(
        scoreboard,
        "one system’s problems",
        caveats=[*problems.caveats, *_first(max(len(problems.cases), problems.row.attempted))],
        columns=columns,
        barred="speedup" if base else "score",
        lines=_case_lines(columns, problems.cases, query),
        origin=_address("suite-system", slug, key, problems.row.ref, baseline=base and base.ref),
    )


_BY_ROUTE: dict[str, Callable[..., Table]] = {
    "group": _ranking,
    "compare": _comparison,
    "head-to-head": _implementations,
    "suite": _scoreboard,
    "suite-system": _problems,
}


def table_at(address: str) -> Table:
    """The whole table, whatever page or filter the address asks for. Raises NotFound, Withdrawn."""
    try:
        parts = urlsplit(address)
        match = resolve(unquote(parts.path))
        build = _BY_ROUTE[match.view_name]
    except (ValueError, Resolver404, KeyError):
        raise NotFound("That is no address of a ranking, a comparison or a scoreboard.") from None
    if "\0" in unquote(address):
        raise NotFound("An address cannot hold a null character.")
    with snapshot():
        return build(QueryDict(parts.query), **match.kwargs)
