"""One search, from the typed question to everything that is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings

from runs.models import Board, Run, ServingRun
from runs.policy.words import key_of
from runs.search.answers import Answer, answer
from runs.search.entries import Entry
from runs.search.index import Index, current_index
from runs.search.lookups import (
    find_authors,
    find_projects,
    find_runs,
    find_serving_runs,
    operations_by_digest,
)
from runs.search.makers import Maker
from runs.search.model_links import ModelLink, find_models
from runs.search.parsing import understand
from runs.search.question import Question
from runs.search.ranking import Match, rank
from runs.search.scoreboards import find_boards
from runs.search.serving import ServingLink, find_serving
from runs.search.topics import SERVING_ENGINES

# Places at the end of the list of operations, for those that have only unlisted runs.
MOST_UNLISTED = 3


class TooLong(ValueError):
    """Its message is meant for the visitor."""


class Defined(NamedTuple):
    """A problem as one source defines it."""

    entry: Entry
    source: str | None
    run_count: int


@dataclass
class Found:
    entry: Entry
    gpus: list[str]
    # With those of its other `sources`.
    run_count: int
    # Whether all its runs are self-published by unlisted projects.
    is_unlisted: bool = False
    # Where several operations define its problem, each of them, beginning with `entry`.
    sources: list[Defined] = field(default_factory=list)

    @property
    def gpu_list(self) -> str:
        return ", ".join(self.gpus)

    @property
    def detail(self) -> str:
        """Tells apart operations of one name."""
        if self.entry.id is None:
            return "Its definition is not held yet"
        return " · ".join(filter(None, (self.entry.slug, ", ".join(self.entry.dtypes))))


@dataclass
class Results:
    question: Question
    answer: Answer = field(default_factory=Answer)
    operations: list[Found] = field(default_factory=list)
    projects: list[Maker] = field(default_factory=list)
    authors: list[Maker] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    models: list[ModelLink] = field(default_factory=list)
    boards: list[Board] = field(default_factory=list)
    serving: list[ServingLink] = field(default_factory=list)
    serving_runs: list[ServingRun] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.operations or self.models or self.runs or self.has_other_matches)

    @property
    def has_other_matches(self) -> bool:
        """Whether something other than kernels matches."""
        return any((self.projects, self.authors, self.boards, self.serving, self.serving_runs))

    @property
    def serving_leads(self) -> bool:
        """It follows the kernels of an operation that was asked for, or of a mere GPU."""
        question = self.question
        is_asked_for = question.wants_serving or question.served
        groups = self.answer.groups
        is_unreviewed = groups and all(best.fastest.unlisted for best in groups)
        return not self.operations or bool((is_asked_for or is_unreviewed) and not question.terms)

    @property
    def has_headline(self) -> bool:
        """A question that names no operation has no one best result."""
        question = self.question
        return self.answer.exact and bool(question.terms or question.named or question.family)

    @property
    def narrowing(self) -> str:
        """What the question could still add."""
        lacking = {"a size": not self.question.sizes, "a GPU": not self.question.gpu}
        return " or ".join(part for part, lacks in lacking.items() if lacks)


def search(text: str, *, operations: int = 20, groups: int = 8) -> Results:
    limit = settings.LIMITS.query_characters
    if len(text) > limit:
        raise TooLong(f"A search may have at most {limit} characters; this one has {len(text):,}.")
    if not text.strip():
        return Results(Question())
    return from_best_index(current_index(), lambda index: _search(index, text, operations, groups))


def from_best_index(index: Index, ask: Callable[[Index], Results]) -> Results:
    """Unlisted runs lead only where they fit the question better, or are the only results."""
    listed = ask(index)
    if index.whole is None:
        return listed
    whole = ask(index.whole)
    unlisted = [found for found in whole.operations if _is_unlisted(found.entry, index)]
    for found in unlisted:
        found.is_unlisted = True
    if _fit(whole) > _fit(listed) or not (listed.answer.groups or whole.is_empty):
        return whole
    listed.operations += unlisted[:MOST_UNLISTED]
    if unlisted:
        listed.question.drop_absences(listed.question.absences.keys() - whole.question.absences)
    return listed


def _fit(results: Results) -> tuple[bool, int, bool]:
    """Greater is better."""
    return results.answer.exact, -len(results.question.unknown), bool(results.answer.groups)


def _is_unlisted(entry: Entry, index: Index) -> bool:
    return entry.id is not None and entry.id not in index.lexicon.by_id


def _search(index: Index, text: str, operations: int, groups: int) -> Results:
    question = understand(text, index)
    question.named += operations_by_digest(index, question)
    results = Results(question, projects=find_projects(index, question))
    results.authors = find_authors(index, question)
    results.runs = find_runs(question, results.authors)
    results.models = find_models(index, question)
    results.boards = find_boards(question)
    results.serving = find_serving(index.serving, question)
    results.serving_runs = find_serving_runs(question)
    is_answered = _is_only_a_name(results) or _is_a_reference(question) or _is_a_topic(results)
    matches = [] if is_answered else rank(index, question)
    if results.runs and not matches and question.text.isdigit():
        question.sizes.clear()
        question.chips.clear()
        question.note("id", question.text, (0, len(question.text)))
    if groups:
        results.answer = answer(index, question, matches, groups)
    entries = [match.entry for match in matches]
    theirs = (index.lexicon.by_id.get(run.operation_id or 0) for run in results.runs)
    entries = entries or list(dict.fromkeys(filter(None, theirs)))
    shown = index.common.problems.each_once(entries)[:operations] if operations else []
    results.operations = [_found(index, entry) for entry in shown]
    if not matches:
        _drop_what_is_about_kernels(results)
    question.hints += _hints(index, results, matches)
    return results


def _drop_what_is_about_kernels(results: Results) -> None:
    """That no kernel has a GPU or a word is no news above the serving results that have it."""
    question = results.question
    if results.serving:
        question.unknown = [w for w in question.unknown if w.lower() not in SERVING_ENGINES]
        question.hints = [h for h in question.hints if h not in question.gpu_counts.values()]
    if results.has_other_matches and not (question.terms or question.sizes or results.models):
        question.drop_absences(question.absences)


def _is_only_a_name(results: Results) -> bool:
    """`SF Tensor` means the project, although some operations have `tensor` in their name."""
    question = results.question
    whole, makers = key_of(question.text), results.projects + results.authors
    return bool(question.unknown) and not question.named and any(whole in m.key for m in makers)


def _is_a_topic(results: Results) -> bool:
    """`serving H100` and `leaderboard H100` do not ask for every kernel on an H100."""
    question = results.question
    is_met = (question.wants_boards and results.boards) or (
        question.wants_serving and results.serving
    )
    return bool(is_met) and not (question.terms or question.named)


def _is_a_reference(question: Question) -> bool:
    """`Cursor · submission 873` means that run, not the project's best."""
    return bool(question.external_ids or question.digests) and not (
        question.terms or question.named
    )


def _found(index: Index, entry: Entry) -> Found:
    sources = []
    for operation_id, source in index.common.problems.definitions_of(entry):
        other = index.lexicon.by_id[operation_id]
        sources.append(Defined(other, source, index.tallies[other].run_count))
    run_count = sum(each.run_count for each in sources) or index.tallies[entry].run_count
    gpus = gpu_names(index, entry, *(each.entry for each in sources))
    return Found(entry, gpus, run_count, sources=sources)


def gpu_names(index: Index, *entries: Entry) -> list[str]:
    devices = {device for entry in entries for device in index.tallies[entry].hardware}
    return sorted(index.hardware[each].name for each in devices if each in index.hardware)


def _hints(index: Index, results: Results, matches: list[Match]) -> list[str]:
    question, hints = results.question, []
    if question.unknown and matches and not (question.named or results.projects or results.authors):
        words = ", ".join(f"“{word}”" for word in dict.fromkeys(question.unknown))
        hints.append(f"No operation mentions {words}, so the search went on without.")
    if not (results.is_empty or question.terms or results.boards or results.serving):
        topics = dict.fromkeys(chip.value for chip in question.chips if chip.kind == "topic")
        hints += [f"No {topic} match, so these are the other results." for topic in topics]
    if question.sizes and not results.answer.exact:
        for match in matches:
            if (
                not match.has_results
                and match.coverage > 0.999
                and not match.sizer.fit().differences
            ):
                hints.append(f"{match.entry.name} has these sizes, but no ranked result yet.")
                break
    if question.terms and not matches and any(chip.is_filter for chip in question.chips):
        for match in rank(index, Question(terms=question.terms, sizes=question.sizes))[:1]:
            gpus = ", ".join(gpu_names(index, match.entry))
            measured = f", measured on {gpus}" if gpus else ""
            hints.append(f"The filters rule everything out, such as {match.entry.name}{measured}.")
    return hints
