"""Sorts runs onto boards, and picks the one that counts for each system and problem."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runs.derived.entries import Entry, entries_of, thinned
from runs.importers.sources import SOL_LEADERBOARD
from runs.manifests.canonical import digest_of, hex_of
from runs.models import (
    Board,
    ComparisonGroup,
    Environment,
    Implementation,
    Operation,
    Protocol,
    Run,
    Source,
)
from runs.models.run_queryset import RunQuerySet
from runs.policy import kernelbench
from runs.policy.groups import NO_METRIC, unit_of
from runs.policy.names import UNNAMED
from runs.policy.scores import conditions_agree
from runs.policy.states import HELD
from runs.policy.units import lower_is_better
from runs.policy.workloads import UNKNOWN


class System(NamedTuple):
    project_id: int
    # Both are empty for a whole project.
    name: str = ""
    variant: str = ""


Picks = dict[str, Entry]


@dataclass
class Sheet:
    """What a board is worked out from."""

    kind: str
    environment_digest: str
    protocol: Protocol
    level: int | None = None
    metric: str = ""
    conditions: dict[str, str] = field(default_factory=dict)
    by_project: bool = False
    picks: dict[System, Picks] = field(default_factory=lambda: defaultdict(dict))
    # KernelBench's samples from 1 on, by problem and sample. Only pass@k uses them.
    later_samples: dict[System, dict[tuple[str, int], Entry]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    # Those that can only be baselines.
    references: dict[System, Picks] = field(default_factory=dict)
    states: dict[System, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    runs_of: Counter[str] = field(default_factory=Counter)
    # Tells it from an older board of the same set-up, whose systems it never meets.
    first_case: str = ""

    @property
    def key(self) -> str:
        parts = [self.protocol.digest, self.level, self.metric, self.conditions]
        if self.first_case:
            parts.append(self.first_case)
        return short_hash([self.environment_digest, *parts], 12)

    @property
    def lower_is_better(self) -> bool:
        return lower_is_better(unit_of(self.metric))

    def add(self, system: System, problem: str, entry: Entry) -> None:
        """Add them from the least wanted to the most. One that counts yields only to another."""
        picks = self.picks[system]
        if entry.counts or problem not in picks or not picks[problem].counts:
            picks[problem] = entry
        self.runs_of[problem] += 1
        if entry.states:
            self.states[system].update(entry.states)

    def picks_of(self, system: System) -> Picks:
        return self.references.get(system) or self.picks.get(system, {})


def short_hash(parts: list[Any], length: int) -> str:
    return hex_of(digest_of(parts))[:length]


def _by_id(model: Any, ids: Iterable[int | None], *columns: str) -> dict[int, Any]:
    rows = model.objects.filter(id__among=set(ids)).values_list("id", *columns, named=True)
    return {row.id: row for row in rows}


def _named(entry: Entry, name: str, *more: Any) -> System:
    return System(entry.project_id, name, short_hash([name, *more], 8))


def _system_and_sample(implementation_name: str) -> tuple[str, int]:
    name, sample = kernelbench.system_and_sample(implementation_name)
    # A nameless evaluation's later samples are called `unknown (sample 1)` and so on.
    return UNNAMED if name == UNKNOWN else name, sample


class _Reader:
    def __init__(self, source: Source, environment_digest: str, runs: RunQuerySet) -> None:
        self.source, self.environment_digest = source, environment_digest
        self.entries = entries_of(runs)
        links = ("protocol_id", "metric", "workload_digest", "operation_id")
        self.groups = _by_id(ComparisonGroup, (e.group_id for e in self.entries), *links)
        protocols = {group.protocol_id for group in self.groups.values()}
        self.protocols = Protocol.objects.select_related("manifest").in_bulk(protocols)

    def sheet(self, kind: str, protocol_id: int, **more: Any) -> Sheet:
        return Sheet(kind, self.environment_digest, self.protocols[protocol_id], **more)

    def sol(self) -> Iterable[Sheet]:
        """Each project's best score on each problem."""
        sheets = {key: self.sheet(Board.Kind.SOL, key, by_project=True) for key in self.protocols}
        for entry in sorted(self.entries, key=lambda entry: entry.source_score or 0):
            group = self.groups[entry.group_id]
            problem = entry.benchmark or group.workload_digest
            sheets[group.protocol_id].add(System(entry.project_id), problem, entry)
        return sheets.values()

    def shared_cases(
        self, entries: list[Entry], by_project: bool | None, dropped: Counter[int]
    ) -> Iterator[Sheet]:
        """Each system's best value. A run that measured nothing failed in every metric."""
        sorted_out: dict[tuple[int, str], list[Entry]] = defaultdict(list)
        for entry in entries:
            group = self.groups[entry.group_id]
            sorted_out[group.protocol_id, group.metric].append(entry)
        for (protocol_id, metric), own in sorted_out.items():
            counting = [entry for entry in own if entry.counts]
            if metric == NO_METRIC or not counting:
                continue
            sheet = self.sheet(Board.Kind.SHARED_CASES, protocol_id, metric=metric)
            sign = -1 if sheet.lower_is_better else 1
            ordered = [
                *sorted_out.get((protocol_id, NO_METRIC), ()),
                *(entry for entry in own if not entry.counts),
                *sorted(counting, key=lambda entry: sign * entry.value),
            ]
            # One tool's file names several implementations, and they are what it compares.
            has_rivals = not self.source.is_tool and len({e.project_id for e in counting}) > 1
            sheet.by_project = has_rivals if by_project is None else by_project
            ids = () if sheet.by_project else (entry.implementation_id for entry in ordered)
            codes, systems = _by_id(Implementation, ids, "name"), {}
            for entry in ordered:
                name = "" if sheet.by_project else codes[entry.implementation_id].name
                key = (entry.project_id, name)
                if key not in systems:
                    systems[key] = _named(entry, name) if name else System(entry.project_id)
                sheet.add(systems[key], self.groups[entry.group_id].workload_digest, entry)
            for group_id in dropped.keys() & {entry.group_id for entry in own}:
                sheet.runs_of[self.groups[group_id].workload_digest] += dropped[group_id]
            yield sheet

    def problems(self) -> dict[int, kernelbench.Problem]:
        """By group, for those that are KernelBench's."""
        ids = {group.operation_id for group in self.groups.values()}
        operations = Operation.objects.filter(id__among=ids).select_related("manifest")
        known = {each.id: kernelbench.problem_of(each.spec) for each in operations}
        problems = {key: known.get(group.operation_id) for key, group in self.groups.items()}
        return {key: problem for key, problem in problems.items() if problem}

    def kernelbench(self, problems: dict[int, kernelbench.Problem]) -> Iterator[Sheet]:
        """Each sample of each problem; the newest, if it was evaluated again."""
        entries = [entry for entry in self.entries if entry.group_id in problems]
        codes = _by_id(Implementation, (e.implementation_id for e in entries), "name", "revision")
        named = {key: _system_and_sample(code.name) for key, code in codes.items()}
        unnamed = (e.id for e in entries if named[e.implementation_id][0] == UNNAMED)
        dates = _by_id(Run, unnamed, "observed_at")
        groups = ComparisonGroup.objects.filter(id__among=problems)
        checked = {
            group.id
            for group in groups.select_related("workload__manifest").only("workload__manifest")
            if group.workload and kernelbench.is_evaluation(group.workload.spec)
        }
        sheets: dict[tuple[Any, ...], Sheet] = {}
        for entry in entries:
            code, problem = codes[entry.implementation_id], problems[entry.group_id]
            name, sample = named[entry.implementation_id]
            protocol_id = self.groups[entry.group_id].protocol_id
            key = (entry.group_id in checked, protocol_id, problem._replace(number=""))
            if key not in sheets:
                stated = kernelbench.conditions(problem, self.protocols[protocol_id].spec)
                sheets[key] = self.sheet(
                    Board.Kind.KERNELBENCH, protocol_id, level=problem.level, conditions=stated
                )
            # Only their dates tell two nameless evaluations apart.
            day = dates[entry.id].observed_at.date().isoformat() if entry.id in dates else ""
            system = _named(entry, " ".join(filter(None, [name, code.revision, day])))
            # What failed this time has failed, whatever it did before.
            is_settled = entry.counts or HELD.name not in entry.states
            if sample:
                later = sheets[key].later_samples[system]
                if is_settled or (problem.number, sample) not in later:
                    later[problem.number, sample] = entry
            else:
                sheets[key].add(system, problem.number, entry)
                if is_settled:
                    sheets[key].picks[system][problem.number] = entry
        references = [sheet for (is_checked, *_), sheet in sheets.items() if not is_checked]
        for (is_checked, *_), sheet in sheets.items():
            if is_checked and sheet.picks:
                _add_baselines(references, sheet)
                yield sheet


def _add_baselines(references: list[Sheet], sheet: Sheet) -> None:
    """A baseline whose conditions are not just the board's says so in its name."""
    for reference in references:
        is_same_level = reference.level == sheet.level
        if is_same_level and conditions_agree(reference.conditions, sheet.conditions):
            names = sorted(reference.conditions.keys() ^ sheet.conditions.keys())
            told = ", ".join(f"{n} {reference.conditions.get(n, 'not stated')}" for n in names)
            for system, picks in reference.picks.items():
                name = f"{system.name} ({told})" if told else system.name
                baseline = System(system.project_id, name, short_hash([name, "reference"], 8))
                if any(entry.counts for entry in picks.values()):
                    sheet.references[baseline] = picks
                    sheet.states[baseline] = reference.states[system]


def board_runs() -> RunQuerySet:
    """The runs that scoreboards know of. Every board, row and system's page starts from these."""
    return Run.objects.current().uncorrected()


def runs_within(source_id: int, hardware_id: int, environment_id: int) -> RunQuerySet:
    return board_runs().filter(
        source=source_id, hardware=hardware_id, group__environment=environment_id
    )


def sheets_of(
    source: Source,
    environment: Environment,
    runs: RunQuerySet,
    by_project: bool | None = None,
    few: bool = False,
) -> list[Sheet]:
    """`runs` are `runs_within` one source and environment. With only some, give `by_project`.

    `few` says that they are too few to be worth thinning.
    """
    if source.slug == SOL_LEADERBOARD:
        return list(_Reader(source, environment.digest, runs).sol())
    dropped = Counter[int]()
    if not (few or source.is_tool or source.slug == kernelbench.SOURCE):
        runs, dropped = thinned(runs, environment.id)
    reader = _Reader(source, environment.digest, runs)
    problems = reader.problems() if source.slug == kernelbench.SOURCE else {}
    others = [entry for entry in reader.entries if entry.group_id not in problems]
    return [*reader.kernelbench(problems), *reader.shared_cases(others, by_project, dropped)]
