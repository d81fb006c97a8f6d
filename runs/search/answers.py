"""The best runs of the groups that fit a question, or else of the nearest ones."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runs.db.plans import fetch_planned
from runs.models import ComparisonGroup, Run
from runs.queries.rows import RUN_SETUP, UNLISTED, by_key, one_of
from runs.search.cases import Case, Difference, best_run, cases_of
from runs.search.entries import Entry
from runs.search.filters import LICENSES, PUBLIC_CODE
from runs.search.index import Index
from runs.search.question import Question
from runs.search.ranking import GPU, SIZES, VARIANTS, WEAK, Match
from runs.search.words import split_words, terms_of

MOST_OPERATIONS = 6
MOST_NEAREST = 5
# An operation this many points behind the best is no longer part of the answer.
MARGIN = 4
# What a nearest case loses for being of another operation, dtype or model.
OTHER_KIND = 6


class Placed(NamedTuple):
    match: Match
    case: Case
    nearness: float
    differences: tuple[Difference, ...]


@dataclass
class GroupAnswer:
    operation: Entry
    differences: tuple[Difference, ...]
    # Among the runs that meet the filters.
    fastest: Run
    # The same, with public source and a permissive licence.
    fastest_open: Run | None

    @property
    def group(self) -> ComparisonGroup:
        return self.fastest.group

    @property
    def setup(self) -> str:
        """Tells apart groups of one workload on one GPU."""
        environment = self.group.environment
        return environment.summary if environment else ""


@dataclass
class Answer:
    exact: bool = False
    groups: list[GroupAnswer] = field(default_factory=list)
    # Whether more groups fit exactly than there was room for.
    has_more: bool = False

    @property
    def match(self) -> str:
        if not self.groups:
            return "none"
        return "exact" if self.exact else "nearest"


def fit_of(question: Question, found: Answer) -> tuple[bool, int, bool]:
    """Greater is better. An unlisted run leads only an answer that fits better with it."""
    return found.exact, -len(question.unknown), bool(found.groups)


def answer(index: Index, question: Question, matches: Sequence[Match], most: int) -> Answer:
    measured = [match for match in matches if match.has_results]
    if not measured:
        return Answer()
    best = measured[0]
    plain = any(not match.extra_terms and match.coverage > 0.999 for match in matches)
    equals = [
        match
        for match in measured
        if _same_subject(match.entry, best.entry)
        or (question.sizes and match.score >= best.score - MARGIN)
    ][:MOST_OPERATIONS]
    placed = list(_place(index, question, equals, plain))
    if question.sizes and all(each.differences for each in placed):
        others = [m for m in measured if m not in equals and m.coverage >= best.coverage - 1e-9]
        placed += _place(index, question, others[: MOST_OPERATIONS - len(equals)], plain)
    if exact := [each for each in placed if not each.differences]:
        shown = _take_turns(exact, most, lambda each: (each.match, each.case.hardware_id))
        return Answer(True, _best_runs(index, question, shown), len(exact) > most)
    placed.sort(key=lambda each: -round(each.nearness, 6))
    shown = _take_turns(placed, min(most, MOST_NEAREST), lambda e: (e.match, e.differences))
    return Answer(False, _best_runs(index, question, shown))


def _same_subject(one: Entry, other: Entry) -> bool:
    """The same operation as another source defines it. Their groups stay apart."""
    return (one.name_terms, one.name_dtypes, one.constants) == (
        other.name_terms,
        other.name_dtypes,
        other.constants,
    )


def _place(
    index: Index, question: Question, matches: Sequence[Match], plain: bool
) -> Iterator[Placed]:
    unread = cases_of(index, [m.entry for m in matches if not m.cases], question)
    cases = {match: match.cases or unread[match.entry] for match in matches}
    allowed = None
    if question.run_filters:
        filters = question.run_filters | index.run_filters
        ids = [case.group_id for each in cases.values() for case in each]
        allowed = {group for group, run in _best_of(ids, filters) if run}
    for match in matches:
        shared = tuple(_operation_differences(index, question, match, plain))
        for case in sorted(cases[match], key=_most_contested):
            on_gpu = case.hardware_id in question.gpu.values
            if (question.gpu.strict and not on_gpu) or (
                allowed is not None and case.group_id not in allowed
            ):
                continue
            fit = match.sizer.fit(case)
            differences = shared + fit.differences
            if question.gpu and not on_gpu:
                hardware = index.hardware.get(case.hardware_id or 0)
                asked = " or ".join(question.gpu.names)
                differences += (Difference("gpu", asked, hardware.name if hardware else None),)
            # The operations are close already, so sizes now weigh more than names.
            nearness = match.base / 4 + SIZES * fit.worth - OTHER_KIND * len(shared)
            nearness -= VARIANTS["backward"] * ("backward" in match.extra_terms)
            nearness += GPU * question.gpu.closeness([case.hardware_id])
            yield Placed(match, case, nearness, differences)


def _most_contested(case: Case) -> tuple[int, list[tuple[str, int]], int]:
    return -case.size, sorted(case.shapes[0].items()), case.group_id


def _is_another_kind(match: Match, plain: bool) -> bool:
    """A backward pass or a longer fusion is not what its one word names. `plain`: something is."""
    extra = set(match.extra_terms) - WEAK
    # What stands in brackets, as in `RMSNorm (dtype=bf16)`, only qualifies the name.
    subject = {term for term, _, _ in terms_of(split_words(match.entry.name.partition("(")[0]))}
    return (
        "backward" in extra or len(extra & subject) > 1 or (plain and bool(VARIANTS.keys() & extra))
    )


def _operation_differences(
    index: Index, question: Question, match: Match, plain: bool
) -> Iterator[Difference]:
    entry = match.entry
    other_kind = bool(question.terms) and _is_another_kind(match, plain)
    postings = index.lexicon.postings
    unmet = any(entry not in postings.get(term, ()) for term in question.subject.keys() - WEAK)
    if entry not in question.named and (other_kind or unmet or match.coverage < 0.75):
        yield Difference("operation", " ".join(question.subject.values()), entry.name)
    if question.dtype and not any(map(entry.has_dtype, question.dtype.values)):
        yield Difference(
            "dtype", " or ".join(question.dtype.names), ", ".join(entry.working_dtypes) or None
        )
    if question.model and not question.model.values.intersection(entry.models):
        yield Difference(
            "model", " or ".join(question.model.names), ", ".join(entry.models) or None
        )


def _take_turns(placed: list[Placed], most: int, kind: Callable[[Placed], object]) -> list[Placed]:
    """Keeps the order, but has the kinds share the room, each with a sample of its whole range."""
    kinds = defaultdict(list)
    for position, each in enumerate(placed):
        kinds[kind(each)].append(position)
    turns = []
    for positions in kinds.values():
        # Read backwards, binary numbers go first, middle, quarters, eighths.
        spread = sorted(
            enumerate(positions),
            key=lambda pair: (-placed[pair[1]].case.size, f"{pair[0]:012b}"[::-1]),
        )
        turns += [(turn, position) for turn, (_, position) in enumerate(spread)]
    return [placed[position] for position in sorted(p for _, p in sorted(turns)[:most])]


def _best_of(group_ids: list[int], *filters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Each group's id, and that of its first ranked run to meet each set of filters, or None."""
    columns = map(best_run, filters)
    return list(ComparisonGroup.objects.filter(id__among=group_ids).values_list("id", *columns))


def _leaders(group_ids: list[int], licenses: list[str]) -> list[tuple[Any, ...]]:
    """As `_best_of` for a question with no filter on runs, which most are, in plain SQL."""
    best_open = f"""(
        SELECT run_id FROM runs_standing standing JOIN runs_run run ON run.id = run_id
        JOIN runs_implementation implementation ON implementation.id = run.implementation_id
        WHERE standing.group_id = main.id AND code_url > '' AND {one_of("code_license", licenses)}
        ORDER BY block, position LIMIT 1
    )"""
    columns = f"id, leader_id, {best_open if licenses else 'NULL'}"
    statement = f"SELECT {columns} FROM runs_comparisongroup main WHERE {one_of('id', group_ids)}"
    return fetch_planned(statement, *licenses, *group_ids)


def _best_runs(index: Index, question: Question, placed: list[Placed]) -> list[GroupAnswer]:
    if not placed:
        return []
    group_ids = [each.case.group_id for each in placed]
    permissive = _permissive_licenses(index, placed)
    if asked := question.run_filters | index.run_filters:
        licenses = set(permissive).intersection(asked.get(LICENSES, permissive))
        also_open = [asked | PUBLIC_CODE | {LICENSES: licenses}] if permissive else []
        rows = _best_of(group_ids, asked, *also_open)
    else:
        rows = _leaders(group_ids, permissive)
    best: dict[int, Any] = {row[0]: (*row[1:], None)[:2] for row in rows}
    ids = {run for pair in best.values() for run in pair if run}
    runs = by_key(Run, ids, links=RUN_SETUP, defer=UNLISTED)
    return [
        GroupAnswer(each.match.entry, each.differences, runs[pair[0]], runs.get(pair[1]))
        for each in placed
        if (pair := best[each.case.group_id])[0]
    ]


def _permissive_licenses(index: Index, placed: list[Placed]) -> list[str]:
    """None if these operations have no such code, which spares a walk through each group."""
    ids = {each.match.entry.id for each in placed}
    has_any = None in ids or ids & index.permissive_operations
    return index.permissive_licenses if has_any else []
