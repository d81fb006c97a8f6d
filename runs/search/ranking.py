"""Orders operations by how well they answer a question."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from math import log10

from django.db.models import Exists, OuterRef

from runs.models import Implementation, Operation, Run
from runs.search.cases import MeasuredCase, Sizer, cases_of
from runs.search.dtypes import answers_to
from runs.search.entries import Entry
from runs.search.index import Index, Tally
from runs.search.question import Question, Wanted
from runs.search.words import broader, stem

# Points for meeting each part of a question in full.
WORDS, SIZES, GPU, DTYPE, MODEL, NAMED = 100, 40, 24, 24, 24, 1000
# Points lost for each word of its name that was not asked for.
EXTRA, MOST_EXTRA = 2.0, 22.0
# How many such words it counts as to be named after another dtype than the one asked for.
OTHER_DTYPE = 3
# Points for each tenfold of runs.
RUNS = 1.5
# Points that a starter example loses once there is real data.
EXAMPLE = 45
# These cost more, since they make an operation another one than its plain namesake.
VARIANTS = {"backward": 12} | dict.fromkeys(map(stem, ("fused", "sparse", "grouped", "dual")), 4)
# People add these without meaning much by them.
WEAK = frozenset(
    map(stem, ("forward", "layer", "block", "inference", "training", "model", "activation", "lm"))
)
MOST_CANDIDATES = 30
# How many groups one question may read in order to rank.
MOST_GROUPS = 1200


@dataclass(eq=False)
class Match:
    entry: Entry
    tally: Tally
    # The share of the question's words that it has.
    coverage: float
    # Points for everything but sizes and GPU, which depend on the case.
    base: float
    extra_terms: list[str]
    sizer: Sizer
    score: float = 0
    cases: list[MeasuredCase] = field(default_factory=list)

    @property
    def has_results(self) -> bool:
        return bool(self.tally.hardware)


def rank(index: Index, question: Question, among: Sequence[Entry] = ()) -> list[Match]:
    """The best operations, at most `MOST_CANDIDATES` with results and as many without."""
    matches = [m for m in _candidates(index, question) if not among or m.entry in among]
    for match in matches:
        match.score = match.base + GPU * question.gpu.closeness(match.tally.hardware)
        if question.sizes:
            match.score += SIZES * match.sizer.at_best(measured=match.has_results)
    matches.sort(key=_order)
    measured = [match for match in matches if match.has_results]
    measured = list(islice(_passing(index, question, measured), MOST_CANDIDATES))
    if question.sizes:
        _score_cases(index, question, measured)
    idle = [m for m in matches if not m.has_results and not question.run_filters]
    idle = idle[:MOST_CANDIDATES]
    for match in idle:
        if question.sizes:
            match.score = _score(question, match, None)
        # Never ahead of an operation with results that fits the words as well.
        rivals = [m.score for m in measured if m.coverage >= match.coverage - 1e-9]
        if rivals and match.entry not in question.named:
            match.score = min(match.score, min(rivals) - 1 + match.score / (2 * NAMED))
    found = sorted(measured + idle, key=_order)
    if question.sizes and not (question.terms or question.named or question.family):
        return [match for match in found if _has_sizes(match)]
    return found


def _order(match: Match) -> tuple[float, str]:
    return -round(match.score, 6), match.entry.slug


def _has_sizes(match: Match) -> bool:
    fits = (match.sizer.fit(case) for case in (None, *match.cases))
    return any(all(each.field == "workload" for each in fit.differences) for fit in fits)


def _word_scores(index: Index, question: Question) -> dict[Entry, tuple[float, float]]:
    """For each operation, the share of the words that it has, and the same by where it has them."""
    weights = {
        term: 0.25
        if term in WEAK
        else 1 + 0.25 * log10(len(index.lexicon.entries) / len(index.lexicon.postings[term]))
        for term in question.terms
    }
    total = sum(weights.values())
    places = {term: index.lexicon.postings[term] for term in weights}
    scores: dict[Entry, tuple[float, float]] = {}
    least, left = 0.0, total
    # Rarest first: once the other words cannot reach the bar alone, their operations need no visit.
    for rarest in sorted(weights, key=lambda term: len(places[term])):
        if left / total < least - 1e-9:
            break
        for entry in filterfalse(scores.__contains__, places[rarest]):
            coverage = quality = 0.0
            for term, weight in weights.items():
                place = places[term].get(entry)
                if place:
                    coverage += weight / total
                    quality += place * weight / total
            scores[entry] = coverage, quality
            least = max(least, 0.6 * coverage)
        left -= weights[rarest]
    return {entry: score for entry, score in scores.items() if score[0] >= least}


def _allowed(index: Index, question: Question, entries: Iterable[Entry]) -> Iterable[Entry]:
    """With no words to go by, a preference is all there is, so it rules out like a filter."""
    tests: tuple[tuple[Wanted, Callable[[Entry], bool]], ...] = (
        (question.gpu, lambda entry: question.gpu.closeness(index.tallies[entry].hardware) > 0),
        (question.dtype, lambda entry: any(map(entry.has_dtype, question.dtype.values))),
        (question.model, lambda entry: not question.model.values.isdisjoint(entry.models)),
        (question.family, lambda entry: entry.family in question.family.values),
    )
    for wanted, test in tests:
        # A model's operations are its nearest cases even on another GPU.
        has_subject = (
            question.terms or question.named or (wanted is question.gpu and question.model)
        )
        if wanted and (wanted.strict or not has_subject):
            entries = filter(test, entries)
    return filterfalse(question.excluded.__contains__, entries)


def _candidates(index: Index, question: Question) -> Iterator[Match]:
    scores = _word_scores(index, question)
    if not (question.terms or question.unknown) and question.has_conditions:
        scores = dict.fromkeys(index.lexicon.entries, (1, 1))
    scores |= dict.fromkeys(question.named, (1, 1))
    asked = {each for term in question.terms for each in (term, *broader(term))}
    expected = asked | index.gpus.keys()
    # In a large index, most operations differ from many others only in their sizes.
    alike: dict[object, tuple[float, list[str]]] = {}
    for entry in _allowed(index, question, scores):
        kind = (entry.name_terms, entry.name_dtypes, entry.dtypes)
        if kind not in alike:
            alike[kind] = _name_points(entry, question, asked, expected)
        (coverage, quality), (base, extra) = scores[entry], alike[kind]
        base += WORDS * quality
        tally = index.tallies[entry]
        # An example has the plainest name, `rmsnorm`, and whoever types that wants real results.
        if entry.id in index.examples and not question.gpu.closeness(tally.hardware):
            base -= EXAMPLE
        elif entry in question.named:
            base += NAMED
        base += RUNS * log10(1 + tally.run_count)
        if not question.model.values.isdisjoint(entry.models):
            base += MODEL
        yield Match(entry, tally, coverage, base, extra, Sizer(entry, question.sizes))


def _name_points(
    entry: Entry, question: Question, asked: set[str], expected: set[str]
) -> tuple[float, list[str]]:
    """For its dtypes and for the words of its name that were not asked for, and those words."""
    # `GQA` costs nothing in a name that has no other word for `attention`.
    unmet, points = asked.difference(entry.name_terms), 0.0
    extra = [t for t in entry.name_terms if t not in expected and unmet.isdisjoint(broader(t))]
    if question.terms:
        points -= min(sum(VARIANTS.get(term, EXTRA) for term in extra), MOST_EXTRA)
    if entry.name_dtypes or question.dtype.values:
        # A long fusion is not a better GEMM for having the right dtype.
        remote = question.terms and len(extra) > 1 and not entry.name_dtypes
        points += _dtype_points(entry, question) / (2 if remote else 1)
    return points, extra


def _dtype_points(entry: Entry, question: Question) -> float:
    """A dtype in the name is the operation's subject; in a tensor it may only be a scale's."""
    asked = question.dtype.values
    present = list(filter(entry.has_dtype, asked))
    in_name = {each for dtype in entry.name_dtypes for each in answers_to(dtype)}
    others = [dtype for dtype in entry.name_dtypes if not asked & answers_to(dtype)]
    hidden = sum(dtype not in in_name and len(entry.dtypes) > 1 for dtype in present)
    lost = EXTRA * hidden
    if question.terms:
        lost += EXTRA * len(others) * (OTHER_DTYPE if asked and not present else 1)
    to_the_letter = len(asked.intersection(entry.name_dtypes))
    return DTYPE * len(present) / max(len(asked), 1) + to_the_letter - lost


def _passing(index: Index, question: Question, matches: list[Match]) -> Iterator[Match]:
    """Those with a ranked run that meets the filters, asked for a few at a time."""
    if not question.run_filters:
        yield from matches
        return
    projects = question.run_filters.get("project__in")
    if projects:
        theirs = Implementation.objects.filter(project__in=projects)
        worked_on = set(theirs.values_list("operation", flat=True).distinct())
        matches = [m for m in matches if m.entry.id in worked_on or m.tally.loose_groups]
    runs = Run.objects.filter(standing__isnull=False, **question.run_filters, **index.run_filters)
    if question.gpu.strict:
        runs = runs.filter(hardware__in=question.gpu.values)
    likely = Operation.objects.filter(*_likely(index, question))
    likely = likely.filter(Exists(runs.filter(operation=OuterRef("id"))))
    start, step = 0, MOST_CANDIDATES + 10
    while chunk := matches[start : start + step]:
        ids = [match.entry.id for match in chunk if match.entry.id]
        passed = set(likely.filter(id__in=ids).values_list("id", flat=True))
        loose = [group for match in chunk for group in match.tally.loose_groups]
        groups = set(runs.filter(group__in=loose).values_list("group", flat=True).distinct())
        yield from (
            m for m in chunk if m.entry.id in passed or groups.intersection(m.tally.loose_groups)
        )
        start, step = start + step, min(step * 3, 900)


def _likely(index: Index, question: Question) -> Iterator[Exists]:
    """Each is one look into an index, and spares reading the runs of an operation that fails it."""
    filters, operation = question.run_filters, OuterRef("id")
    for lookup, values in filters.items():
        if lookup.startswith("implementation__") and lookup.endswith("__in"):
            own = {lookup.removeprefix("implementation__"): values}
            yield Exists(Implementation.objects.filter(operation=operation, **own))
    if "source__in" in filters or "evidence__gte" in filters:
        sources = filters.get("source__in", [row[0] for row in index.sources])
        least = filters.get("evidence__gte", 0)
        yield Exists(
            Run.objects.filter(operation=operation, source__in=sources, evidence__gte=least)
        )


def _score_cases(index: Index, question: Question, matches: list[Match]) -> None:
    """Replaces each hopeful score by that of the best case that was really measured."""
    budget, reading = MOST_GROUPS, []
    sure = max((_score(question, m, None) for m in matches), default=0)
    for match in matches:
        # An operation that cannot come near the best is not worth reading.
        if match.sizer.varies and budget > 0 and (match.score > sure - 3 or not question.terms):
            budget -= match.tally.group_count
            reading.append(match.entry)
    cases = cases_of(index, reading, question)
    for match in matches:
        match.cases = cases.get(match.entry, [])
        scores = [_score(question, match, case) for case in match.cases]
        match.score = max(scores) if scores else _score(question, match, None)


def _score(question: Question, match: Match, case: MeasuredCase | None) -> float:
    hardware = [case.hardware_id] if case else match.tally.hardware
    return match.base + SIZES * match.sizer.fit(case).worth + GPU * question.gpu.closeness(hardware)
