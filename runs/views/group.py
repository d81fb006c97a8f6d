from collections import Counter
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import ComparisonGroup, Run
from runs.models.run_queryset import NEWEST_FIRST, RunQuerySet
from runs.policy.evidence import Level
from runs.policy.noise import Gap
from runs.queries import groups, records
from runs.queries.labels import run_labels
from runs.views import columns
from runs.views.charts import history_chart
from runs.views.rendering import redirect_keeping_query, render_page, requested_page
from runs.views.tables import listed_table, paged_table, wants_table

MOST_TICKED = 50
_CHOICES = ("view", "q", "evidence", "sort", "code")
# A bar is cut at this many times the middle one, so that one straggler does not flatten the rest.
LONGEST_BAR = 8
LEVELS = {level.word: level for level in Level}


class Row(NamedTuple):
    run: Run
    name: str
    gap: Gap | None
    source_place: int | None
    # Whether it is a further run of an implementation that stands above it.
    is_repeat: bool
    # Whether another row has its name, so that it needs its date.
    has_namesake: bool


@require_safe
@public_page
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    group = groups.find_listed_group(key)
    if (home := groups.home_group(group)) != group:
        query = f"?{request.GET.urlencode()}" if request.GET else ""
        return HttpResponseRedirect(f"{home.get_absolute_url()}{query}#unranked")
    if key != group.hex:
        return redirect_keeping_query(request, group.get_absolute_url(), permanent=True)
    by_source = groups.source_order(group)
    sort = request.GET.get("sort", "")
    if sort not in groups.ORDERS or (sort == "source" and not by_source):
        sort = "rank"
    ranked = groups.ranked_runs(
        group,
        sort,
        text=request.GET.get("q", "").strip()[:200],
        evidence=LEVELS.get(request.GET.get("evidence", ""), Level.REPORTED),
        code=bool(request.GET.get("code")),
        best_of_projects=request.GET.get("view") == "projects",
    )
    if wants_table(request):
        return _table(request, group, ranked, sort, by_source.caveats if by_source else [])
    page = requested_page(request, _as_rows(ranked), groups.ORDERS[sort])
    top, history = _top_two(group), records.history(group)
    shown = [run.hex for run in page.rows]
    ticked = list(dict.fromkeys(request.GET.getlist("run")))[:MOST_TICKED]
    context = {
        "group": group,
        "page": page,
        "rows": _rows(page.rows, top, by_source),
        "longest": _longest(page.rows, top),
        "levels_differ": len({run.evidence for run in page.rows}) > 1,
        "projects_differ": len({run.project_id for run in page.rows}) > 1,
        "ticked": ticked,
        "ticked_elsewhere": [ref for ref in ticked if ref not in shown],
        "kept": [(name, request.GET[name]) for name in _CHOICES if request.GET.get(name)],
        "top_labels": run_labels(top),
        "with_spread": sum(run.low is not None for run in page.rows),
        "top": top,
        "lead": top[0].gap_to(top[1]) if len(top) == 2 else None,
        "sort": sort,
        "levels": list(LEVELS)[1:],
        "by_source": by_source,
        "history": history,
        "history_chart": history_chart(group, history) if len(history) > 1 else None,
        "history_caveats": records.history_caveats(group),
        "unranked": requested_page(
            request, _as_rows(groups.unranked_runs(group)), NEWEST_FIRST, prefix="u", size=20
        ),
        "elsewhere": groups.elsewhere(group),
    }
    return render_page(request, "runs/group.html", context, partials=["results"], json=True)


def _table(
    request: HttpRequest, group: ComparisonGroup, ranked: RunQuerySet, sort: str, caveats: list[str]
) -> HttpResponse:
    name, wanted = f"group {group}", request.GET.get("table")
    if wanted == "history":
        table = columns.through("run", columns.RESULT) | {"record": columns.at("is_record")}
        steps = records.history(group)
        cut = records.history_caveats(group)
        return listed_table(request, f"{name} history", table, steps, columns.at("run"), cut)
    if wanted == "unranked" or not group.size:
        unranked = groups.unranked_runs(group).with_context()
        return paged_table(request, name, columns.RUN, unranked, NEWEST_FIRST)
    return paged_table(
        request, name, columns.RUN, ranked.with_context(), groups.ORDERS[sort], caveats=caveats
    )


def _as_rows(runs: RunQuerySet) -> RunQuerySet:
    """All else is the same for every run of a group."""
    return runs.select_related("standing", "implementation", "project")


def _top_two(group: ComparisonGroup) -> list[Run]:
    """The leader, and the best run of another implementation."""
    runs = groups.runs_placed(group, [1, 2])
    if len(runs) == 2 and runs[0].implementation_digest == runs[1].implementation_digest:
        rival = groups.best_rival(runs[0])
        runs[1:] = [rival] if rival else []
    return runs


def _rows(runs: list[Run], top: list[Run], by_source: groups.SourceOrder | None) -> list[Row]:
    worst_first = sorted((*top, *runs), key=lambda run: -run.standing.position)
    best = {run.implementation_digest: run for run in worst_first}
    names = Counter(run.implementation_name for run in runs)
    return [
        Row(
            run,
            run.implementation_name,
            top[0].gap_to(run),
            by_source.place_of(run) if by_source else None,
            best[run.implementation_digest] != run,
            names[run.implementation_name] > 1,
        )
        for run in runs
    ]


def _longest(runs: list[Run], top: list[Run]) -> float:
    values = sorted(run.value or 0 for run in (*runs, *top[:1]))
    return min(values[-1], LONGEST_BAR * values[len(values) // 2]) if values else 0
