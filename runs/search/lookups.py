"""What a question names besides operations: runs by reference, projects and authors."""

from collections.abc import Iterator, Sequence

from django.db.models import Q

from runs.models import ComparisonGroup, Implementation, Run, ServingRun, Workload
from runs.models.group import placed_between
from runs.models.manifest import digest_span
from runs.models.run_queryset import RunQuerySet
from runs.policy.permalinks import parse_ref
from runs.policy.words import key_of
from runs.queries.groups import key_starts
from runs.search.entries import Entry
from runs.search.index import Index
from runs.search.makers import Maker, Makers
from runs.search.question import Question

MOST = 20


def _starts(column: str, ref: str) -> Q:
    return Q(**{f"{column}__range": digest_span(ref)})


def operations_by_digest(index: Index, question: Question) -> list[Entry]:
    starts = tuple(f"sha256:{ref.removeprefix('sha256:')}" for ref in question.digests)
    return (
        [entry for entry in index.lexicon.entries if entry.digest.startswith(starts)]
        if starts
        else []
    )


def _referenced(question: Question, authors: Sequence[Maker]) -> Iterator[RunQuerySet]:
    if " " in question.text and not (question.digests or question.external_ids or authors):
        return
    runs = Run.objects.public().newest_first()
    for ref in question.digests[:3]:
        yield runs.matching(ref)
        if "-" not in ref:
            keyed = ComparisonGroup.objects.filter(key_starts(ref))
            best = runs.filter(placed_between(1, MOST, "standing__"), standing__group__in=keyed)
            yield best.order_by("standing__position", "id")
            yield runs.filter(
                implementation__in=Implementation.objects.filter(_starts("manifest__digest", ref))
            )
            yield runs.filter(
                group__workload__in=Workload.objects.filter(_starts("manifest__digest", ref))
            )
    whole = question.text
    external = list(question.external_ids)
    understood = any(c.is_filter or (c.kind == "word" and c.value == whole) for c in question.chips)
    if whole and " " not in whole and not (question.named or understood):
        external += [whole, f"submission/{whole}"]
        if whole.isdigit():
            yield runs.matching(whole)
        elif not whole.isalpha():
            yield runs.filter(implementation__in=Implementation.objects.filter(slug=whole.lower()))
    if external:
        yield runs.filter(external_id__in=external)
    for author in authors[:3]:
        written = Implementation.objects.filter(author=author.name, project=author.project_id)
        yield runs.filter(implementation__in=written)


def find_runs(question: Question, authors: Sequence[Maker]) -> list[Run]:
    ids = [
        i
        for runs in _referenced(question, authors)
        for i in runs.values_list("id", flat=True)[:MOST]
    ]
    if not (ids := list(dict.fromkeys(ids))[:MOST]):
        return []
    rows = Run.objects.with_context().filter(**question.run_filters).in_bulk(ids)
    return [rows[row_id] for row_id in ids if row_id in rows]


def find_serving_runs(question: Question) -> list[ServingRun]:
    if not parse_ref(question.text):
        return []
    return list(ServingRun.objects.public().matching(question.text).with_context()[:MOST])


def _called(makers: Makers, question: Question) -> list[Maker]:
    """By the whole question or its unknown words; a name that merely contains them comes last."""
    keys = {key_of(text) for text in (question.text, " ".join(question.unknown))} - {""}
    keys |= {key for word in question.unknown if len(key := key_of(word)) >= 4}
    exact = makers.having(("slug", question.text.lower()), *(("key", key) for key in keys))
    near = makers.with_word_starting(*(key for key in keys if len(key) >= 3 and not key.isdigit()))
    return list(dict.fromkeys([*exact, *near]))


def find_projects(index: Index, question: Question) -> list[Maker]:
    chosen = question.run_filters.get("project__in", ())
    named = index.common.projects.having(*(("id", each) for each in chosen))
    return list(dict.fromkeys(named + _called(index.common.projects, question)))[:MOST]


def find_authors(index: Index, question: Question) -> list[Maker]:
    """Only those with a run that stands."""
    # A name is made of words that operations do not use, or that had to be mended.
    mended = any(chip.is_mended for chip in question.chips)
    if not (question.unknown or mended or "project__in" in question.run_filters):
        return []
    listed = Run.objects.uncorrected().filter(**index.run_filters)
    return [
        author
        for author in _called(index.common.authors, question)[:5]
        if author.slug != question.text.lower()
        and listed.filter(
            implementation__author=author.name, implementation__project=author.project_id
        ).exists()
    ]
