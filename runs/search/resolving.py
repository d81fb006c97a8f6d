"""The same search for a program, which states each part of its question."""

from collections.abc import Mapping
from typing import Any

from runs.models import Operation
from runs.queries.lookup import by_slug
from runs.search.answers import Answer, answer
from runs.search.cases import Difference
from runs.search.filters import PUBLIC_CODE, apply_filter
from runs.search.index import Index
from runs.search.lookups import operations_by_digest
from runs.search.parsing import understand
from runs.search.question import Question, Size
from runs.search.ranking import rank
from runs.search.results import Results, from_best_index


def resolve(index: Index, operation: str, **parts: Any) -> tuple[Question, Answer]:
    """`parts` are those of `_resolve`."""
    results = from_best_index(index, lambda each: _resolve(each, operation, **parts))
    return results.question, results.answer


def _resolve(
    index: Index,
    operation: str,
    *,
    axes: Mapping[str, int],
    wanted: Mapping[str, str | None],
    public_source: bool,
    most: int,
) -> Results:
    """`wanted` holds filters by name. Another GPU or dtype is a difference; the rest is policy."""
    question = understand(operation, index)
    meant = operations_by_digest(index, question) or [
        entry for entry in question.named if entry.slug == operation
    ]
    if not meant and question.unknown and (renamed := by_slug(Operation, question.text)):
        meant = [entry for entry in index.lexicon.entries if entry.id == renamed.id]
    if meant:
        question = Question(question.text, named=meant)
    elif axes:
        # `rmsnorm` with sizes means the kind, not the one operation that has just that name.
        question.named = []
    question.sizes += [Size(value, name) for name, value in axes.items()]
    for name, value in wanted.items():
        if value:
            apply_filter(question, index, name, value, strict=False)
    if public_source:
        question.run_filters |= PUBLIC_CODE
    if not (meant or question.terms):
        question.hints.append(f"No operation goes by “{question.text}”.")
        return Results(question)
    matches = rank(index, question, among=meant)
    found = answer(index, question, matches, most)
    for group in found.groups:
        # A person sees which words were passed over; a program must not take them as met.
        coverage = next(match.coverage for match in matches if match.entry is group.operation)
        if (question.unknown or coverage < 0.999) and all(
            each.field != "operation" for each in group.differences
        ):
            group.differences += (Difference("operation", question.text, group.operation.name),)
    exact = [group for group in found.groups if not group.differences]
    if exact:
        return Results(question, Answer(True, exact, found.has_more))
    return Results(question, Answer(False, found.groups))
