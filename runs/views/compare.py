from collections.abc import Callable
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from runs.models import Run
from runs.policy.units import format_value
from runs.queries.comparison import FEWEST, MOST, Aligned, Comparison, find_runs
from runs.queries.fields import label_of, text_of
from runs.queries.groups import runs_placed
from runs.queries.lookup import NotFound, Withdrawn, find_run
from runs.views.rendering import render_page, tombstone
from runs.views.strip_chart import Mark, axis_caption, axis_over
from runs.views.tables import Address, table_response, wants_table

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
    "Licence": lambda run: run.implementation and run.implementation.license,
    "Source": lambda run: run.source,
}


class Row(NamedTuple):
    label: str
    texts: list[str]
    differs: bool


def compare_url(runs: list[Run]) -> str:
    return "/compare" + "".join(f"{'&' if n else '?'}run={run.hex}" for n, run in enumerate(runs))


def _row(field: Aligned, label: str = "") -> Row:
    inner = field.path[1:] or field.path
    if not label:
        label = (
            " ".join(inner[1:]) if inner[0] in ("axes", "tensors", "scalars") else label_of(inner)
        )
    return Row(label, [text_of(inner, value) for value in field.values], field.differs)


def _sections(comparison: Comparison) -> list[tuple[str, list[Row]]]:
    about = [
        _row(Aligned(("run",), [read(run) or None for run in comparison.runs]), label)
        for label, read in _ABOUT.items()
    ]
    parts = ("workload", "protocol", "environment")
    return [("Run", about), *((p.title(), [_row(f) for f in comparison.aligned(p)]) for p in parts)]


def _chart(ranked: list[Run]) -> dict[str, Any]:
    axis, unit = axis_over(ranked, []), ranked[0].unit
    return {
        "marks": [(run, Mark.of(run, axis)) for run in ranked],
        "left": format_value(axis.low, unit),
        "right": format_value(axis.high, unit),
        "caption": axis_caption(axis, unit),
    }


def _add(request: HttpRequest, runs: list[Run]) -> HttpResponse | str:
    """A redirect to the longer comparison, or why the run cannot be added."""
    typed = request.GET["add"].strip()
    if len(runs) >= MOST:
        return f"A comparison holds at most {MOST} runs. Remove one first."
    try:
        # A pasted permalink works as well as a digest.
        added = find_run(
            typed.rpartition("/runs/")[2].partition("#")[0].partition("?")[0].strip("/")
        )
    except NotFound as missing:
        return str(missing)
    except Withdrawn:
        return "That run was withdrawn."
    return HttpResponseRedirect(compare_url(runs if added in runs else [*runs, added]))


@require_safe
def compare_page(request: HttpRequest) -> HttpResponse:
    refs = list(dict.fromkeys(filter(None, request.GET.getlist("run"))))
    try:
        runs = find_runs(refs[:MOST])
    except Withdrawn as gone:
        return tombstone(request, gone.run)
    context: dict[str, Any] = {"runs": runs, "full": len(runs) >= MOST}
    if len(refs) > MOST:
        context["error"] = f"A comparison holds at most {MOST} runs; these are the first {MOST}."
    elif request.GET.get("add"):
        outcome = _add(request, runs)
        if isinstance(outcome, HttpResponse):
            return outcome
        context["error"] = outcome
    if wants_table(request) and len(refs) <= MOST:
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
    best_placed = runs_placed(runs[0].group_id, 1, len(runs) + SUGGESTIONS)
    rivals = [rival for rival in best_placed if rival not in runs][:SUGGESTIONS]
    return {
        "comparison": comparison if len(runs) >= FEWEST else None,
        "same_group": comparison.same_group,
        "best": best,
        "columns": [
            (run, best and best.gap_to(run), compare_url([r for r in runs if r != run]))
            for run in runs
        ],
        "chart": _chart(comparison.ranked) if best else None,
        "sections": _sections(comparison),
        "suggestions": [(rival, compare_url([*runs, rival])) for rival in rivals],
    }


def _as_table(request: HttpRequest, runs: list[Run]) -> HttpResponse:
    comparison = Comparison(runs)
    rows: list[list[Any]] = [
        ["Permalink", *(Address(run.get_absolute_url()) for run in runs)],
        ["Value", *(run.value for run in runs)],
        ["Unit", *(run.unit for run in runs)],
    ]
    if comparison.same_group:
        rows.append(["Rank", *(run.rank_text for run in runs)])
    if len(runs) >= FEWEST:
        rows.append(["Verdict", comparison.summary, *[None] * (len(runs) - 1)])
    for heading, fields in _sections(comparison):
        rows += [[f"{heading}: {row.label}", *row.texts] for row in fields]
    return table_response(
        request, "comparison", ["Field", *(run.implementation_name for run in runs)], rows
    )
