"""One board against a chosen baseline, and one system's problems on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import F, Q, QuerySet

from runs.derived.boards import Solved, Unpacked, ranks_of, speedups_of
from runs.derived.sheets import Picks, Sheet, System, board_runs, runs_within, sheets_of
from runs.manifests.validation import shown
from runs.models import Board, BoardRow, ComparisonGroup, Project, Run
from runs.models.run_queryset import RunQuerySet
from runs.policy import caveats, kernelbench, scores
from runs.queries.cases import MOST_RUNS, Pairing, in_order
from runs.queries.lookup import NotFound, by_slug

MOST_BASELINES = 30
_BY_PLACE = (F("position").asc(nulls_last=True), "name", "project__slug")


def find_row(board: Board, ref: str) -> BoardRow:
    """By its `ref`, or by a name that no other row has."""
    rows, (slug, _, variant) = board.rows.select_related("project"), ref.partition("~")
    project = by_slug(Project, slug)
    if project and (row := rows.filter(project=project, variant=variant).first()):
        return row
    named = list(rows.filter(Q(name=ref) | Q(name="", project__name=ref))[:2])
    if len(named) != 1:
        many = "Several systems" if named else "No system"
        raise NotFound(f"{many} on this board {'go' if named else 'goes'} by {shown(ref)}.")
    return named[0]


def system_of(row: BoardRow) -> System:
    return System(row.project_id, row.name, row.variant)


class Scoreboard:
    """A board against one baseline. Only a baseline that is not the usual one costs any sums."""

    def __init__(self, board: Board, baseline: str = "") -> None:
        self.board = board
        self.rows = board.rows.select_related("project")
        self.baseline = None
        if not board.is_sol:
            usual = self.rows.filter(is_baseline=True)
            self.baseline = find_row(board, baseline) if baseline else usual.first()
        self.is_usual = self.baseline is None or self.baseline.is_baseline

    @property
    def chosen(self) -> str:
        """What an address must add as `baseline`."""
        return "" if self.is_usual or not self.baseline else self.baseline.ref

    @property
    def is_head_to_head(self) -> bool:
        """Whether the baseline is a system that could fail, and no reference."""
        return bool(self.baseline and not self.baseline.is_reference)

    @property
    def ordered_by(self) -> str:
        """The name of the column that decides the order."""
        if self.board.is_sol:
            return "overall_score"
        if not self.board.is_kernelbench:
            return "shared"
        if self.is_head_to_head:
            return "net_wins"
        return "fast_1" if self.baseline else "correct"

    @property
    def runs(self) -> RunQuerySet:
        board = self.board
        runs = runs_within(board.source_id, board.hardware_id, board.environment_id)
        return runs if board.is_kernelbench else runs.filter(group__protocol=board.protocol_id)

    def sheet(self, runs: RunQuerySet, few: bool = False) -> Sheet | None:
        """That of the board's whole set-up. None if no run of these counts."""
        board = self.board
        sheets = sheets_of(board.source, board.environment, runs, board.by_project, few)
        setup = (board.protocol_id, board.level, board.metric, board.conditions)
        for sheet in sheets:
            if (sheet.protocol.id, sheet.level, sheet.metric, sheet.conditions) == setup:
                return sheet
        return None

    def _beside(self, row: BoardRow) -> RunQuerySet:
        """The runs of every case that the system ran, which on a large board are few of them."""
        board = self.board
        if board.is_kernelbench:
            return self.runs
        own = board_runs().filter(project=row.project_id, hardware=board.hardware_id)
        own = own.filter(implementation__name=row.name) if row.name else own
        groups = ComparisonGroup.objects.filter(
            workload_digest__in=own.values("group__workload_digest"),
            protocol_digest=board.protocol.digest,
            environment_digest=board.environment.digest,
        )
        ids = list(groups.values_list("id", flat=True))
        return board_runs().filter(group__among=ids, source=board.source_id)

    @property
    def _systems(self) -> QuerySet[BoardRow]:
        """All rows but the references."""
        return self.rows.exclude(position=None) if self.board.is_kernelbench else self.rows

    @cached_property
    def _solved(self) -> dict[System, Solved]:
        """By each system, in the order of the usual baseline."""
        stored = self._systems.order_by(*_BY_PLACE).values_list(*System._fields, "solved")
        return {System(*system): Unpacked(packed) for *system, packed in stored}

    @cached_property
    def _base(self) -> Solved:
        """What the baseline solved. A reference is not among the systems."""
        assert self.baseline
        solved = self._solved.get(system_of(self.baseline)) or Unpacked(self.baseline.solved)
        return dict(solved)

    @cached_property
    def _ranks(self) -> dict[System, int]:
        """Against a baseline that is not the usual one, best first."""
        systems = self._solved
        if not self.board.is_kernelbench:
            # Where systems need not run the same cases, only those that share one have a place.
            cases = self._base.keys()
            systems = {key: each for key, each in systems.items() if not cases.isdisjoint(each)}
        by_net_wins = self.ordered_by == "net_wins"
        return ranks_of(self.board, systems, self._base, {}, by_net_wins)

    @property
    def size(self) -> int:
        return self.board.systems if self.is_usual else len(self._ranks)

    @cached_property
    def left_out(self) -> int:
        if self.board.kind != Board.Kind.SHARED_CASES:
            return 0
        return self.rows.count() - self.size

    def rows_between(self, start: int, end: int) -> list[BoardRow]:
        """As a slice counts."""
        if self.is_usual:
            rows = list(self.rows.filter(position__range=(start + 1, end)).order_by("position"))
        else:
            wanted = list(self._ranks)[start:end]
            stored = self.rows.filter(project__among=[system.project_id for system in wanted])
            by_system = {system_of(row): row for row in stored}
            rows = [by_system[system] for system in wanted]
        return [self._against_baseline(row) for row in rows]

    def _against_baseline(self, row: BoardRow) -> BoardRow:
        """Gives it its rank, speedups and tally against this baseline."""
        base = self.baseline
        if not base or row.is_reference:
            return row
        if not self.is_usual:
            system = system_of(row)
            row.rank, row.is_baseline = self._ranks.get(system), row == base
            # The same objects, so that the baseline is not too close to call with itself.
            solved = self._base if row.is_baseline else self._solved[system]
            for column, value in speedups_of(self.board, solved, self._base)._asdict().items():
                setattr(row, column, value)
        if row.above:
            speedups = scores.Speedups(*(getattr(row, name) for name in scores.Speedups._fields))
            row.tally = scores.tally(
                speedups, row.correct, base.correct, self.board.problems, base.is_reference
            )
        return row

    def summary_of(self, row: BoardRow) -> str:
        """Its head-to-head with the baseline, in words. Blank if it has none."""
        if not row.tally or row == self.baseline:
            return ""
        names = str(row), str(self.baseline)
        if names[0] == names[1]:
            names = names[0], "the baseline"
        return row.tally.sentences(*names, "problem", self.board.comparative)

    def baselines(self) -> list[BoardRow]:
        """Those worth offering: this one, the references, then those that solved the most."""
        if self.board.is_sol:
            return []
        references = self.rows.filter(position=None).order_by("name", "id")
        widest = self._systems.filter(correct__gt=0)
        offered = [
            *(references[:MOST_BASELINES] if self.board.is_kernelbench else ()),
            *widest.order_by("-correct", *_BY_PLACE)[:MOST_BASELINES],
        ]
        return list(dict.fromkeys([*filter(None, [self.baseline]), *offered]))

    def problems_of(self, row: BoardRow) -> "Problems":
        base = self.baseline
        runs = self._beside(row).filter(project__among=[row.project_id, base and base.project_id])
        # If no run of these two counts, only the others' runs make it a board.
        sheet = self.sheet(runs, few=True) or self.sheet(self.runs)
        assert sheet
        system, baseline = system_of(row), system_of(base) if base else None
        row = self._against_baseline(row)
        picks = sheet.picks_of(system)
        others = sheet.picks_of(baseline) if baseline and baseline != system else {}
        return Problems(self, row, self._cases(picks, others), len(picks) > MOST_RUNS)

    def _cases(self, picks: Picks, others: Picks) -> list[Pairing]:
        problems, level = list(picks)[:MOST_RUNS], self.board.level
        if level is not None:
            numbers = map(str, range(1, scores.KERNELBENCH_PROBLEMS.get(level, 0) + 1))
            problems = list(dict.fromkeys([*problems, *others, *numbers]))
        ids = [side[p].id for side in (picks, others) for p in problems if p in side]
        loaded = Run.objects.with_context().filter(id__among=ids)
        runs = {run.id: run for run in loaded}
        cases = []
        for problem in problems:
            a, b = (runs[side[problem].id] if problem in side else None for side in (picks, others))
            for run in filter(None, (a, b)):
                run.group.protocol = self.board.protocol
            name = kernelbench.problem_name(level or 0, problem)
            group = next((run.group for run in (a, b) if run), None)
            cases.append(Pairing((a, b), group, True, name))
        return in_order(cases)

    @property
    def rules(self) -> Sequence[str]:
        board = self.board
        rules = list(scores.RULES[board.kind])
        if self.is_head_to_head:
            rules.append(scores.TALLY_RULE)
        if board.is_kernelbench:
            rules.append(scores.KERNELBENCH_ORDERS[self.ordered_by])
        if not board.is_sol:
            rules.append(scores.close_rule(board.protocol.noise_band))
        return [*rules, scores.SET_ASIDE_RULE]

    @property
    def scoring_caveats(self) -> list[str]:
        """Those that hold for each system's figures too."""
        if self.board.is_sol:
            return [caveats.SOL_ORDER, caveats.few_runs_held(self.board.deepest)]
        if self.board.is_kernelbench:
            return [] if self.baseline else [caveats.NO_BASELINE]
        unreviewed = [caveats.UNREVIEWED] if self.board.source.is_self_published else []
        return [*unreviewed, caveats.OWN_ORDER, caveats.ONLY_HELD_RUNS]

    @property
    def caveats(self) -> list[str]:
        left_out = [caveats.systems_left_out(self.left_out)] if self.left_out else []
        return [*self.scoring_caveats, *left_out]


@dataclass(frozen=True)
class Problems:
    scoreboard: Scoreboard
    row: BoardRow
    cases: list[Pairing]
    partial: bool

    @property
    def caveats(self) -> list[str]:
        found = self.scoreboard.scoring_caveats
        unlisted = self.row.board.problems - len(self.cases)
        if self.partial:
            found.append(caveats.TOO_MANY_PROBLEMS)
        elif unlisted:
            found.append(caveats.problems_not_run(unlisted))
        return found
