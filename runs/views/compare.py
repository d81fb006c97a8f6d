from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import ComparisonGroup, Run
from runs.policy.noise import Gap
from runs.policy.permalinks import parse_ref
from runs.queries.comparison import FEWEST, MOST, Aligned, Comparison, find_runs
from runs.queries.labels import run_labels
from runs.queries.lookup import NotFound, Withdrawn, find_run
from runs.queries.neighbours import best_few
from runs.search.results import search
from runs.tables.column import Address
from runs.views.files import file_of_lines, source_columns, wants_file
from runs.views.rendering import render_page, tombstone

SUGGESTIONS = 4
_ABOUT: dict[str, Callable[[Run], Any]] = {
    "Operation": lambda run: run.operation_name,
    "Metric": lambda run: run.group.metric_label,
    "Status": lambda run: run.get_status_display(),
    "Evidence": lambda run: run.evidence_word,
    "Samples": lambda run: run.sample_count,
    "Observed": lambda run: run.observed_at.date(),
    "Project": lambda run: run.project,
    "Revision": lambda run: run.implementation and run.implementation.revision,
    "Language": lambda run: run.implementation and run.implementation.language,
    "Code": lambda run: run.implementation and run.implementation.code.words,
    "Licence": lambda run: run.implementation and run.implementation.code.license_words,
    "Source": lambda run: run.source,
}


# A run to add, its label, and the address of the comparison with it.
Offer = tuple[Run, str, str]


class Compared(NamedTuple):
    run: Run
    label: str
    subject: str
    group_name: str
    gap_to_best: Gap | None
    # The address of the comparison without it.
    without: str


class FieldRow(NamedTuple):
    label: str
    texts: list[str]
    differs: bool


def compare_url(runs: Sequence[Run]) -> str:
    query = "".join(f"{'&' if n else '?'}run={run.hex}" for n, run in enumerate(runs))
    return reverse("compare") + query


def _row(field: Aligned, label: str = "") -> FieldRow:
    return FieldRow(label or field.label, field.texts, field.differs)


@dataclass(frozen=True)
class Section:
    comparison: Comparison
    heading: str

    @cached_property
    def rows(self) -> list[FieldRow]:
        if self.heading != "Run":
            return [_row(field) for field in self.comparison.aligned(self.heading.lower())]
        return [
            _row(Aligned(("run",), [read(run) or None for run in self.comparison.runs]), label)
            for label, read in _ABOUT.items()
        ]

    @property
    def differing(self) -> list[FieldRow]:
        return [row for row in self.rows if row.differs]

    @cached_property
    def shared(self) -> list[FieldRow]:
        return [row for row in self.rows if not row.differs]


def _sections(comparison: Comparison) -> list[Section]:
    return [Section(comparison, name) for name in ("Run", "Workload", "Protocol", "Environment")]


def _found(text: str) -> list[Run]:
    """By a reference, or by whatever else search takes, such as `submission/873`."""
    try:
        return [find_run(text)]
    except NotFound:
        runs = search(text[: settings.LIMITS.query_characters], operations=0, groups=0).runs
        if runs:
            return runs
        raise


def _reference(text: str) -> str:
    return text if parse_ref(text) or len(runs := _found(text)) > 1 else runs[0].hex


def _add(request: HttpRequest, runs: list[Run]) -> HttpResponse | dict[str, Any]:
    """A redirect to the longer comparison, or what to show instead."""
    if len(runs) >= MOST:
        return {"error": f"A comparison holds at most {MOST} runs. Remove one first."}
    try:
        found = _found(request.GET["add"].strip())
    except NotFound as missing:
        return {"error": str(missing)}
    except Withdrawn:
        return {"error": "That run was withdrawn."}
    if len(found) > 1:
        return {"choices": _offers(runs, found)}
    return HttpResponseRedirect(compare_url(list(dict.fromkeys([*runs, *found]))))


def _offers(runs: list[Run], others: list[Run]) -> list[Offer]:
    others = [run for run in others if run not in runs]
    labels = run_labels([*runs, *others])[len(runs) :]
    return [
        (run, label, compare_url([*runs, run])) for run, label in zip(others, labels, strict=True)
    ]


def _suggestions(runs: list[Run]) -> list[Offer]:
    """The best of the first run's group or, if it is alone there, the leaders of related ones."""
    group = runs[0].group
    if group.size > len(runs) or len(runs) > 1:
        best = best_few(group, SUGGESTIONS, beside=runs) if group.size > len(runs) else []
        return [(run, label, compare_url([*runs, run])) for run, label in best]
    related = Q(workload_digest=group.workload_digest) | Q(operation__among=[group.operation_id])
    nearest = ComparisonGroup.objects.filter(related, size__gt=0).exclude(id=group.id)
    leaders = nearest.order_by("-size", "id").values_list("leader", flat=True)[:SUGGESTIONS]
    found = Run.objects.with_context().filter(id__among=list(leaders)).order_by("id")
    return _offers(runs, list(found))


@require_safe
@public_page
def compare_page(request: HttpRequest) -> HttpResponse:
    refs = list(dict.fromkeys(filter(None, request.GET.getlist("run"))))
    try:
        runs = find_runs([_reference(ref) for ref in refs[:MOST]])
    except Withdrawn as gone:
        return tombstone(request, gone.run)
    context: dict[str, Any] = {"runs": runs, "full": len(runs) >= MOST}
    if len(refs) > MOST:
        context["error"] = f"A comparison holds at most {MOST} runs; these are the first {MOST}."
    elif request.GET.get("add"):
        outcome = _add(request, runs)
        if isinstance(outcome, HttpResponse):
            return outcome
        context |= outcome
    if wants_file(request) and len(refs) <= MOST:
        return _as_table(request, runs)
    if runs:
        context |= _comparison_context(runs)
    status = 400 if len(refs) > MOST else 200
    response = render_page(
        request,
        "runs/compare.html",
        context,
        partials=["results"],
        status=status,
        json=len(runs) >= FEWEST,
    )
    response["HX-Push-Url"] = compare_url(runs)
    return response


def _comparison_context(runs: list[Run]) -> dict[str, Any]:
    comparison = Comparison(runs)
    best = comparison.ranked[0] if comparison.gap else None
    return {
        "comparison": comparison if len(runs) >= FEWEST else None,
        "same_group": comparison.same_group,
        "best": best,
        "with_spread": any(run.low is not None for run in runs),
        "longest": best and max(run.value or 0 for run in comparison.ranked),
        "subject": comparison.subject,
        "subjects_differ": len(set(comparison.subjects)) > 1,
        "columns": [
            Compared(
                run,
                comparison.labels[run],
                subject,
                group_name,
                best.gap_to(run) if best else None,
                compare_url([other for other in runs if other != run]),
            )
            for run, subject, group_name in zip(
                runs, comparison.subjects, comparison.group_names, strict=True
            )
        ],
        "sections": _sections(comparison),
        "suggestions": _suggestions(runs),
        "address": compare_url(runs),
    }


def _as_table(request: HttpRequest, runs: list[Run]) -> HttpResponse:
    comparison = Comparison(runs)
    rows: list[list[Any]] = [
        ["Permalink", *(Address(run.get_absolute_url()) for run in runs)],
        ["Value", *(run.value for run in runs)],
        ["Unit", *(run.unit for run in runs)],
    ]
    if any(run.self_published for run in runs):
        rows.append(["Self-published", *(run.self_published for run in runs)])
    if comparison.same_group:
        rows.append(["Rank", *(run.rank_text for run in runs)])
    if len(runs) >= FEWEST:
        rows.append(["Verdict", comparison.summary, *[None] * (len(runs) - 1)])
    for section in _sections(comparison):
        rows += [[f"{section.heading}: {row.label}", *row.texts] for row in section.rows]
    names, figures = source_columns(runs)
    rows += [[name, *(each[n] for each in figures)] for n, name in enumerate(names)]
    # Its columns are runs, so a caveat takes a row.
    rows += [["Caveat", caveat, *[None] * (len(runs) - 1)] for caveat in comparison.caveats]
    return file_of_lines(request, "comparison", ["Field", *comparison.labels.values()], rows)
