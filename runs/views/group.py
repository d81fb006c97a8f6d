from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import ComparisonGroup, Run
from runs.models.run_queryset import NEWEST_FIRST
from runs.policy.evidence import Level
from runs.policy.noise import Gap
from runs.policy.permalinks import whole_digest
from runs.queries import groups, records
from runs.queries.columns import named_result_columns
from runs.queries.labels import run_labels
from runs.queries.paging import Page
from runs.queries.same_work import in_other_groups
from runs.tables.ranking import RankingFilters, lead_changes_table, unranked_table
from runs.views.charts import history_chart
from runs.views.elsewhere import elsewhere_context
from runs.views.files import table_file, wants_file
from runs.views.rendering import redirect_keeping_query, render_page, requested_page, table_page

MOST_TICKED = 50
UNRANKED_ROWS = 20
# A bar is cut at this many times the middle one, so that one straggler does not flatten the rest.
LONGEST_BAR = 8


class RankingRow(NamedTuple):
    run: Run
    name: str
    # Empty where the name, or the sentence above the table, has it.
    project: str
    # `repeat run` below another run of its implementation, and `run` where only its name recurs.
    called: str
    gap: Gap | None


@require_safe
@public_page
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    group = groups.find_listed_group(key)
    home = groups.home_group(group)
    if home != group:
        query = f"?{request.GET.urlencode()}" if request.GET else ""
        return HttpResponseRedirect(f"{home.get_absolute_url()}{query}#unranked")
    if key != group.hex:
        # A short key may come to fit a second group.
        is_whole = bool(whole_digest(key))
        return redirect_keeping_query(request, group.get_absolute_url(), permanent=is_whole)
    by_source = groups.source_order(group)
    ranking = RankingFilters.read(request.GET).table(group, by_source)
    if wants_file(request):
        if request.GET.get("table") == "history":
            return table_file(request, lead_changes_table(group))
        if request.GET.get("table") == "unranked" or not group.size:
            return table_file(request, unranked_table(group))
        return table_file(request, ranking)
    page = table_page(request, replace(ranking, rows=groups.with_names_only(ranking.rows)))
    top = _top_two(group, page.rows)
    history = records.history(group) if group.size > 1 else []
    levels_differ = len({run.evidence for run in page.rows}) > 1
    projects_differ = len({run.project_id for run in page.rows}) > 1
    shown = [run.hex for run in page.rows]
    ticked = list(dict.fromkeys(request.GET.getlist("run")))[:MOST_TICKED]
    context = {
        "group": group,
        "page": page,
        "rows": _rows(page.rows, top, projects_differ),
        "longest": _longest(page.rows, top),
        "levels_differ": levels_differ,
        "columns": [c for c in ranking.page_columns if c.name != "evidence" or levels_differ],
        "projects_differ": projects_differ,
        "ticked": ticked,
        "ticked_elsewhere": [ref for ref in ticked if ref not in shown],
        "top_labels": run_labels(top),
        "with_spread": sum(run.low is not None for run in page.rows),
        "top": top,
        "lead": top[0].gap_to(top[1]) if len(top) == 2 else None,
        "levels": [level.word for level in Level if level > Level.REPORTED],
        "by_source": by_source,
        "history": history,
        "history_chart": history_chart(group, history) if len(history) > 1 else None,
        "history_caveats": records.history_caveats(group),
        "unranked": _unranked(request, group),
        **elsewhere_context(group, in_other_groups(group)),
    }
    return render_page(request, "runs/group.html", context, partials=["results"], table=ranking)


def _unranked(request: HttpRequest, group: ComparisonGroup) -> Page:
    runs = groups.unranked_runs(group).select_related("implementation")
    runs = runs.only(*named_result_columns())
    return requested_page(request, runs, NEWEST_FIRST, prefix="u", size=UNRANKED_ROWS)


def _top_two(group: ComparisonGroup, shown: list[Run]) -> list[Run]:
    """The leader, and the best run of another implementation. The first page mostly has both."""
    at_hand = {run.standing.position: run for run in shown}
    if 1 not in at_hand:
        at_hand |= {run.standing.position: run for run in groups.runs_placed(group, [1, 2])}
    leader = at_hand.get(1)
    if leader is None:
        return []
    for position in range(2, group.size + 1):
        if position not in at_hand:
            rival = groups.best_rival(leader)
            return [leader, rival] if rival else [leader]
        if at_hand[position].implementation_digest != leader.implementation_digest:
            return [leader, at_hand[position]]
    return [leader]


def _rows(runs: list[Run], top: list[Run], projects_differ: bool) -> list[RankingRow]:
    worst_first = sorted((*top, *runs), key=lambda run: -run.standing.position)
    best = {run.implementation_digest: run for run in worst_first}
    names = Counter(run.implementation_name for run in runs)
    rows = []
    for run in runs:
        name, project, called = run.implementation_name, "", ""
        if projects_differ and run.project and run.project.name not in name:
            project = run.project.name
        if best[run.implementation_digest] != run:
            called = "repeat run"
        elif names[name] > 1:
            called = "run"
        rows.append(RankingRow(run, name, project, called, top[0].gap_to(run)))
    return rows


def _longest(runs: list[Run], top: list[Run]) -> float:
    values = sorted(run.value or 0 for run in (*runs, *top[:1]))
    return min(values[-1], LONGEST_BAR * values[len(values) // 2]) if values else 0
