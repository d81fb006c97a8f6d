"""KernelBench's systems across its levels: the boards of one device and set-up, side by side."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from runs.derived.sheets import System
from runs.manifests.validation import shown
from runs.models import Board, BoardRow
from runs.policy import caveats, scores
from runs.queries.lookup import NotFound
from runs.suites.queries import kernelbench_boards
from runs.suites.scoreboard import Scoreboard, system_of


def setups() -> list[list[Board]]:
    """The boards of each device and set-up, by level. The one with the most runs comes first."""
    found = defaultdict(list)
    for board in kernelbench_boards().order_by("level", "key"):
        conditions = tuple(sorted(board.conditions.items()))
        found[board.environment_id, board.protocol_id, conditions].append(board)
    return sorted(found.values(), key=lambda boards: -sum(board.run_count for board in boards))


def find_setup(known: list[list[Board]], key: str) -> list[Board]:
    """By the key of any of its boards. With no key, the first."""
    for boards in known:
        if not key or any(board.key == key for board in boards):
            return boards
    if known:
        raise NotFound(f"KernelBench has no board {shown(key)}.")
    raise NotFound("No KernelBench evaluation is held here yet. /submit takes one.")


@dataclass(frozen=True)
class LevelScores:
    """One system on one level. Each share is of all of the level's problems."""

    row: BoardRow
    # Its problems with a speedup above p. None if the level lacks the table's baseline.
    fast_count: int | None
    pass_at_k: float | None
    url: str

    @property
    def compiled(self) -> float:
        return (self.row.compiled or 0) / self.row.board.problems

    @property
    def correct(self) -> float:
        return self.row.correct / self.row.board.problems

    @property
    def fast_p(self) -> float | None:
        return None if self.fast_count is None else self.fast_count / self.row.board.problems


@dataclass
class SystemLevels:
    # Its row on any of the boards, for its name and project.
    system: BoardRow
    # Every level of the table. None for one that it did not run.
    levels: dict[int | None, LevelScores | None]
    # The share of all those levels' problems by which it is ordered.
    merit: float = 0
    rank: int = 0

    @property
    def ran(self) -> list[LevelScores]:
        return [each for each in self.levels.values() if each]

    @property
    def attempted(self) -> int:
        return sum(each.row.attempted for each in self.ran)

    @property
    def samples(self) -> str:
        """For each level that it ran, or one number if they agree."""
        counts = [str(each.row.samples) for each in self.ran]
        return counts[0] if len(set(counts)) == 1 else ", ".join(counts)

    @property
    def states(self) -> dict[str, int]:
        return dict(sum((Counter(each.row.states) for each in self.ran), Counter()))


class Levels:
    """One set-up's boards against one baseline, with one p for `fast_p` and one k for pass@k."""

    def __init__(self, boards: list[Board], baseline: str, p: float, k: int | None) -> None:
        self.boards, self.p = boards, p
        rows = BoardRow.objects.filter(board__in=boards)
        self._references = list(
            rows.filter(position=None).select_related("project").order_by("name", "id")
        )
        self.baseline = self._find_baseline(baseline)
        # By board, the most samples of a problem that each system has there.
        self._samples = set(rows.filter(samples__gt=1).values_list("board", "samples"))
        # By default, the largest k that every system with several samples has a figure for.
        self.k = k or min((samples for _, samples in self._samples), default=None)

    def __str__(self) -> str:
        return f"{self.boards[0].source.name} by level on {self.boards[0].hardware}"

    @cached_property
    def baselines(self) -> list[BoardRow]:
        """The references. First those that most levels have, then the boards' usual one."""
        timed = Counter(row.ref for row in self._references)
        usual = Counter(row.ref for row in self._references if row.is_baseline)
        by_ref = {row.ref: row for row in self._references}
        return sorted(by_ref.values(), key=lambda row: (-timed[row.ref], -usual[row.ref]))

    def _find_baseline(self, wanted: str) -> BoardRow | None:
        for row in self.baselines:
            if wanted in ("", row.ref, row.name):
                return row
        if wanted:
            raise NotFound(f"No baseline of this set-up goes by {shown(wanted)}.")
        return None

    @cached_property
    def _timed(self) -> set[int]:
        """The ids of the boards that have the baseline."""
        ref = self.baseline and self.baseline.ref
        return {row.board_id for row in self._references if row.ref == ref}

    def has_baseline(self, board: Board) -> bool:
        return board.id in self._timed

    def has_samples(self, board: Board) -> bool:
        return any(board_id == board.id for board_id, _ in self._samples)

    @property
    def most_samples(self) -> int:
        return max((samples for _, samples in self._samples), default=0)

    @property
    def is_by_speed(self) -> bool:
        """Whether `fast_p` orders the systems. It cannot unless every level has one."""
        return all(map(self.has_baseline, self.boards))

    @property
    def fast_name(self) -> str:
        return f"fast_{self.p:g}"

    @property
    def ordered_by(self) -> str:
        return self.fast_name if self.is_by_speed else "correct"

    @cached_property
    def scoreboards(self) -> list[Scoreboard]:
        ref = self.baseline.ref if self.baseline else ""
        return [Scoreboard(board, ref if self.has_baseline(board) else "") for board in self.boards]

    def _scores(self, scoreboard: Scoreboard, row: BoardRow) -> LevelScores:
        board, url = scoreboard.board, row.get_absolute_url()
        fast_count = pass_at_k = None
        if self.has_baseline(board):
            fast_count = row.above[scores.THRESHOLDS.index(self.p)]
        if self.k and row.samples > 1:
            pass_at_k = scores.pass_at(self.k, row.samples, row.correct_samples, board.problems)
        if scoreboard.chosen:
            url += f"?baseline={scoreboard.chosen}"
        return LevelScores(row, fast_count, pass_at_k, url)

    @cached_property
    def systems(self) -> list[SystemLevels]:
        """Best first."""
        levels = [board.level for board in self.boards]
        found: dict[System, SystemLevels] = {}
        for scoreboard in self.scoreboards:
            for row in scoreboard.rows_between(0, scoreboard.size):
                system = found.setdefault(system_of(row), SystemLevels(row, dict.fromkeys(levels)))
                system.levels[scoreboard.board.level] = self._scores(scoreboard, row)
        problems = sum(board.problems for board in self.boards)
        for system in found.values():
            if self.is_by_speed:
                system.merit = sum(each.fast_count or 0 for each in system.ran) / problems
            else:
                system.merit = sum(each.row.correct for each in system.ran) / problems
        ordered = sorted(found.values(), key=lambda each: (-each.merit, each.system.ref))
        ranks = scores.dense_ranks(system.merit for system in ordered)
        for system, rank in zip(ordered, ranks, strict=True):
            system.rank = rank
        return ordered

    @property
    def rules(self) -> list[str]:
        sizes = ", ".join(f"{board.problems:,} in level {board.level}" for board in self.boards)
        return [
            f"Each share is of all of a level’s problems ({sizes}), so missing and failed ones "
            "count against a system.",
            scores.SAMPLE_0_RULE,
            scores.COMPILED_RULE,
            scores.FAST_P_RULE,
            *([scores.PASS_AT_K_RULE] if self._samples else []),
            f"Systems are ordered by {self.ordered_by} over these levels’ problems together, where "
            "a level that a system did not run counts as unsolved. Equal figures share a rank.",
            scores.SET_ASIDE_RULE,
        ]

    @property
    def caveats(self) -> list[str]:
        found = []
        if not self.baseline:
            found.append(caveats.NO_BASELINE)
        elif not self.is_by_speed:
            untimed = [board.level for board in self.boards if not self.has_baseline(board)]
            found.append(caveats.levels_without_baseline(untimed))
        for scoreboard in self.scoreboards:
            board, baseline = scoreboard.board, scoreboard.baseline
            if baseline and self.has_baseline(board) and baseline.correct < board.problems:
                found.append(caveats.baseline_lacks(board.problems - baseline.correct, board.level))
        return [*found, caveats.EMPTY_IS_NOT_ZERO]
