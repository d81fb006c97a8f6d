"""Each scoreboard and its rows."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from math import fsum
from typing import Any

from django.db.models import Exists, OuterRef

from runs.derived.expected import Expected, Row
from runs.derived.meetings import divided
from runs.derived.sheets import Picks, Sheet, System, runs_within, sheets_of
from runs.models import Board, BoardRow, ComparisonGroup, Environment, Run, Source
from runs.policy import kernelbench, scores
from runs.policy.noise import Measured, Reading
from runs.policy.scores import Speedups

# By problem.
Solved = Mapping[str, Measured]


def _solved(picks: Picks) -> Picks:
    return {problem: entry for problem, entry in picks.items() if entry.counts}


def _packed(solved: Solved) -> str:
    values = {
        problem: (each.value, each.low, each.high, each.minimum, each.maximum)
        for problem, each in solved.items()
    }
    return json.dumps(values, sort_keys=True)


class Unpacked(Mapping[str, Measured]):
    """A row's `solved`. Few of its problems may be the baseline's, so each is read when asked."""

    def __init__(self, text: str) -> None:
        self._packed: dict[str, list[Any]] = json.loads(text)

    def __getitem__(self, problem: str) -> Reading:
        return Reading(*self._packed[problem])

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


def usual_baseline(sheet: Sheet) -> System | None:
    """Whichever lets the most be compared; for KernelBench, eager PyTorch where there is one."""
    if sheet.kind == Board.Kind.SOL:
        return None
    is_kernelbench = sheet.kind == Board.Kind.KERNELBENCH
    solvers = Counter(problem for picks in sheet.picks.values() for problem in _solved(picks))
    candidates = sheet.references if is_kernelbench else sheet.picks

    def merit(system: System) -> tuple[Any, ...]:
        solved, is_usual = _solved(candidates[system]), scores.is_usual_baseline(system.name)
        pairs = sum(solvers[problem] - (not is_kernelbench) for problem in solved)
        first = min((entry.id for entry in solved.values()), default=0)
        return is_kernelbench and is_usual, pairs, is_usual, -len(system.name), -first

    return max(candidates, key=merit, default=None)


def speedups_of(board: Board | Sheet, solved: Solved, baseline: Solved | None) -> Speedups:
    if baseline is None:
        return scores.no_baseline()
    pairs = [(solved[problem], baseline[problem]) for problem in solved if problem in baseline]
    return scores.speedups(pairs, board.lower_is_better, board.protocol.noise_band)


def ranks_of(
    board: Board | Sheet,
    systems: Mapping[System, Solved],
    baseline: Solved | None,
    score_sums: Mapping[System, float | None],
    by_net_wins: bool = False,
) -> dict[System, int]:
    """Best first, and equals in the order given. What is missing or failed counts against one.

    It works out only what decides the order, since a page shows few of a large board's systems.
    """
    lower, is_kernelbench = board.lower_is_better, board.kind == Board.Kind.KERNELBENCH
    base_values = {problem: each.value for problem, each in (baseline or {}).items()}

    def merit(system: System, solved: Solved) -> tuple[Any, ...]:
        speedups = [
            scores.speedup(solved[problem].value, base_values[problem], lower)
            for problem in solved
            if problem in base_values
        ]
        first = len(speedups)
        if by_net_wins:
            found = speedups_of(board, solved, baseline)
            first = scores.tally(found, len(solved), len(base_values), 0).net_wins
        elif is_kernelbench:
            first = scores.wins_among(speedups_of(board, solved, baseline).above)
        total, mean = score_sums.get(system) or 0, scores.geomean(speedups) or 0
        return -total, -first, -mean, -len(solved)

    merits = {system: merit(system, solved) for system, solved in systems.items()}
    ordered = sorted(merits, key=merits.__getitem__)
    ranks = scores.dense_ranks(merits[system] for system in ordered)
    return dict(zip(ordered, ranks, strict=True))


def _score_sum(sheet: Sheet, solved: Picks) -> float | None:
    if sheet.kind != Board.Kind.SOL:
        return None
    return fsum(entry.source_score or 0 for entry in solved.values())


def _contenders(sheet: Sheet, baseline: System | None) -> list[System]:
    """Those that get a place, earliest first. With no fixed problems, they ran the baseline's."""
    systems = sorted(sheet.picks, key=lambda s: min(entry.id for entry in sheet.picks[s].values()))
    if sheet.kind != Board.Kind.SHARED_CASES or baseline is None:
        return systems
    cases = _solved(sheet.picks[baseline]).keys()
    return [system for system in systems if not cases.isdisjoint(sheet.picks[system])]


def _compiled(sheet: Sheet) -> dict[System, int]:
    """For KernelBench, how many of each system's problems compiled."""
    if sheet.kind != Board.Kind.KERNELBENCH:
        return {}
    failed = [e.id for picks in sheet.picks.values() for e in picks.values() if not e.counts]
    rows = Run.objects.filter(id__among=failed).values_list("id", "status", "compiled")
    failed_later = {run for run, status, stated in rows if kernelbench.has_compiled(status, stated)}
    return {
        system: sum(entry.counts or entry.id in failed_later for entry in picks.values())
        for system, picks in sheet.picks.items()
    }


def _samples(sheet: Sheet, system: System) -> Row:
    """What pass@k is worked out from."""
    later = sheet.later_samples.get(system)
    if not later:
        return {"samples": 1, "correct_samples": []}
    given, correct = (
        Counter(sheet.picks[system].keys()),
        Counter(_solved(sheet.picks[system]).keys()),
    )
    given.update(problem for problem, _ in later)
    correct.update(problem for (problem, _), entry in later.items() if entry.counts)
    return {"samples": max(given.values()), "correct_samples": sorted(correct.values())}


def _rows(sheet: Sheet, baseline: System | None) -> Iterator[Row]:
    solved = {s: _solved(sheet.picks_of(s)) for s in (*sheet.picks, *sheet.references)}
    sums = {system: _score_sum(sheet, picks) for system, picks in solved.items()}
    ranked = {system: solved[system] for system in _contenders(sheet, baseline)}
    base = solved[baseline] if baseline else None
    ranks = ranks_of(sheet, ranked, base, sums)
    positions = {system: n for n, system in enumerate(ranks, 1)}
    compiled = _compiled(sheet)
    for system in dict.fromkeys([*positions, *solved]):
        speedups = speedups_of(sheet, solved[system], base if system in ranks else None)
        yield {
            **system._asdict(),
            **speedups._asdict(),
            **_samples(sheet, system),
            "rank": ranks.get(system),
            "compiled": compiled.get(system),
            "position": positions.get(system),
            "is_baseline": system == baseline,
            "attempted": len(sheet.picks_of(system)),
            "correct": len(solved[system]),
            "score_sum": sums[system],
            "states": dict(sheet.states.get(system, {})),
            "solved": _packed(solved[system]),
        }


def _board(sheet: Sheet, baseline: System | None, source: Source, environment: Environment) -> Row:
    whole_level = scores.KERNELBENCH_PROBLEMS.get(sheet.level or 0, 0)
    seen = set(sheet.runs_of).union(*sheet.references.values())
    return {
        "source_id": source.id,
        "hardware_id": environment.hardware_id,
        "environment_id": environment.id,
        "protocol_id": sheet.protocol.id,
        **{n: getattr(sheet, n) for n in ("key", "level", "metric", "conditions", "by_project")},
        "kind": str(sheet.kind),
        "problems": max(whole_level, len(seen)),
        "systems": len(_contenders(sheet, baseline)),
        "run_count": sheet.runs_of.total(),
        "deepest": max(sheet.runs_of.values()),
    }


def _within(source: Source, environment: Environment) -> Iterator[Expected]:
    runs = runs_within(source.id, environment.hardware_id, environment.id)
    sheets = []
    for sheet in sheets_of(source, environment, runs):
        sheets += divided(sheet, runs) if sheet.kind == Board.Kind.SHARED_CASES else [sheet]
    shown = [(sheet, usual_baseline(sheet)) for sheet in sheets]
    boards = Board.objects.filter(source=source, environment=environment)
    wanted = [_board(sheet, baseline, source, environment) for sheet, baseline in shown]
    yield Expected(boards, ("source_id", "key"), wanted)
    ids = dict(boards.values_list("key", "id")) if shown else {}
    for sheet, baseline in shown:
        if board_id := ids.get(sheet.key):
            rows = [row | {"board_id": board_id} for row in _rows(sheet, baseline)]
            key = ("board_id", "project_id", "variant")
            yield Expected(BoardRow.objects.filter(board=board_id), key, rows)


def of_groups(ids: set[int]) -> Iterator[Expected]:
    """A source's boards in one environment go together, as they lend each other baselines."""
    runs = Run.objects.current().filter(group__among=ids, group__environment__isnull=False)
    # In the order of an index that answers this without reading the runs.
    found = runs.order_by("group", "source").values_list("group", "source", "group__environment")
    pairs = {(source, environment) for _, source, environment in found.distinct()}
    # A group whose runs have all become history no longer says which boards it was on.
    idle = ComparisonGroup.objects.filter(id__among=ids, size=0).exclude(
        Exists(Run.objects.current().filter(group=OuterRef("id")))
    )
    left = Board.objects.filter(environment__in=idle.values("environment"))
    pairs.update(left.values_list("source", "environment"))
    sources = Source.objects.in_bulk({source for source, _ in pairs})
    environments = Environment.objects.in_bulk({environment for _, environment in pairs})
    for source, environment in sorted(pairs):
        yield from _within(sources[source], environments[environment])
