"""The best runs of the groups that fit a question, or else of the nearest ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import prefetch_related_objects

from runs.models import ComparisonGroup, Run
from runs.policy.words import split_words
from runs.policy.workloads import headline_order
from runs.queries.columns import named_result_columns
from runs.search.cases import Difference, MeasuredCase, best_run, best_usable_run, cases_of
from runs.search.entries import Entry
from runs.search.filters import LICENSES
from runs.search.index import Index
from runs.search.question import Question
from runs.search.ranking import GPU, SIZES, VARIANTS, WEAK, Match
from runs.search.words import terms_of

MOST_OPERATIONS = 6
MOST_NEAREST = 5
# An operation this many points behind the best is no longer part of the answer.
MARGIN = 4
# What a nearest case loses for being of another operation, dtype or model.
OTHER_KIND = 6
# What the page, its files and the API say of a group's best run. PostgreSQL takes longer to plan
# each further join than to answer another query, so the rest are left to `fetch_other_links`.
_LINKS = ("standing", "group__workload", "group__environment", "implementation", "source")
_COLUMNS = (
    *named_result_columns(),
    *("benchmark", "unlisted", "project", "operation", "hardware", "standing__rank"),
    *(f"group__{column}" for column in ComparisonGroup.IDENTITY),
    *("group__key", "group__provisional_key", "group__floor_facts"),
    *("group__size", "group__listed_size", "group__listed_kernels"),
    *("group__workload__summary", "group__workload__axes", "group__environment__summary"),
    *("implementation__code_place", "implementation__code_url", "implementation__code_license"),
    *("source__name", "source__slug"),
)
_BEST_RUNS = Run.objects.select_related(*_LINKS).only(*_COLUMNS)


class Candidate(NamedTuple):
    match: Match
    case: MeasuredCase
    # The id of its best run that meets the question's filters. None if there are no filters.
    fitting_run: int | None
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


def fetch_other_links(groups: Iterable[GroupAnswer]) -> None:
    """JSON names each run's project and operation, which the page leaves out."""
    runs = [run for best in groups for run in (best.fastest, best.fastest_open) if run]
    prefetch_related_objects(runs, "project", "operation")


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
    exact = [each for each in placed if not each.differences]
    if exact:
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
) -> Iterator[Candidate]:
    unread = cases_of(index, [m.entry for m in matches if not m.cases], question)
    cases = {match: match.cases or unread[match.entry] for match in matches}
    fitting: dict[int, int | None] = {}
    if question.run_filters:
        filters = question.run_filters | index.run_filters
        ids = [case.group_id for each in cases.values() for case in each]
        firsts = ComparisonGroup.objects.filter(id__among=ids).values_list("id", best_run(filters))
        fitting = dict(firsts)
    for match in matches:
        shared = tuple(_operation_differences(index, question, match, plain))
        for case in sorted(cases[match], key=_headline_first):
            on_gpu = case.hardware_id in question.gpu.values
            fitting_run = fitting.get(case.group_id)
            if (question.gpu.strict and not on_gpu) or (question.run_filters and not fitting_run):
                continue
            fit = match.sizer.fit(case)
            differences = shared + fit.differences
            if question.gpu and not on_gpu:
                hardware = index.hardware.get(case.hardware_id or 0)
                asked = " or ".join(question.gpu.names)
                differences += (Difference("gpu", asked, hardware.name if hardware else None),)
            # The operations are close already, so sizes now weigh more than names.
            nearness = match.base / 4 + SIZES * fit.worth - OTHER_KIND * len(shared)
            if "backward" in match.extra_terms:
                nearness -= VARIANTS["backward"]
            nearness += GPU * question.gpu.closeness([case.hardware_id])
            yield Candidate(match, case, fitting_run, nearness, differences)


def _headline_first(case: MeasuredCase) -> tuple[int, int, int]:
    axes = {} if case.is_suite else case.shapes[0]
    return *headline_order(case.size, axes), case.group_id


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


def _take_turns(
    placed: list[Candidate], most: int, kind: Callable[[Candidate], object]
) -> list[Candidate]:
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


def _best_run_ids(
    index: Index, question: Question, placed: list[Candidate]
) -> dict[int, tuple[int | None, int | None]]:
    """By group: its fastest run that meets the filters, and the fastest of those that is open."""
    asked = question.run_filters | index.run_filters
    permissive = _permissive_licenses(index, placed)
    licenses = set(permissive).intersection(asked.get(LICENSES, permissive))
    groups = ComparisonGroup.objects.filter(id__in=[each.case.group_id for each in placed])
    usable = best_usable_run(licenses, asked)
    if index.run_filters and not question.run_filters:
        rows = groups.values_list("id", best_run(asked), usable)
        return {group: (fastest, fastest_open) for group, fastest, fastest_open in rows}
    # The fastest are known, and finding one again could mean another walk through a large group.
    open_runs = dict(groups.values_list("id", usable)) if licenses else {}
    return {
        case.group_id: (fitting_run or case.leader_id, open_runs.get(case.group_id))
        for _, case, fitting_run, _, _ in placed
    }


def _best_runs(index: Index, question: Question, placed: list[Candidate]) -> list[GroupAnswer]:
    if not placed:
        return []
    best = _best_run_ids(index, question, placed)
    ids = {run for pair in best.values() for run in pair if run}
    runs = {run.id: run for run in _BEST_RUNS.filter(id__among=ids)}
    for run in runs.values():
        if run.hardware_id in index.hardware:
            run.hardware = index.hardware[run.hardware_id]
    answers = []
    for each in placed:
        fastest, fastest_open = best[each.case.group_id]
        if fastest:
            open_run = runs[fastest_open] if fastest_open else None
            answers.append(GroupAnswer(each.match.entry, each.differences, runs[fastest], open_run))
    return answers


def _permissive_licenses(index: Index, placed: list[Candidate]) -> list[str]:
    """Empty if these operations have no such code, which spares a walk through each group."""
    ids = {each.match.entry.id for each in placed}
    has_any = None in ids or ids & index.permissive_operations
    return index.permissive_licenses if has_any else []
