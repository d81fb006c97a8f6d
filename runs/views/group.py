from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from runs.models import ComparisonGroup, Run
from runs.models.run import NEWEST_FIRST, RunQuerySet
from runs.policy.evidence import Level
from runs.queries import groups, records
from runs.views import columns
from runs.views.charts import history_chart
from runs.views.rendering import redirect_keeping_query, render_page, requested_page
from runs.views.tables import paged_table, table_response, wants_table

LEVELS = {level.word: level for level in Level}


@require_safe
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    group = groups.find_listed_group(key)
    if (home := groups.home_group(group)) != group:
        query = f"?{request.GET.urlencode()}" if request.GET else ""
        return HttpResponseRedirect(f"{home.get_absolute_url()}{query}#unranked")
    if key != group.hex:
        return redirect_keeping_query(request, group.get_absolute_url())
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
    )
    if wants_table(request):
        return _table(request, group, ranked, sort)
    page = requested_page(request, _as_rows(ranked), groups.ORDERS[sort])
    top, history = _top_two(group), records.history(group)
    context = {
        "group": group,
        "page": page,
        "rows": [
            (run, top[0].gap_to(run) if top else None, by_source and by_source.place_of(run))
            for run in page.rows
        ],
        "with_spread": sum(run.low is not None for run in page.rows),
        "top": top,
        "lead": top[0].gap_to(top[1]) if len(top) == 2 else None,
        "sort": sort,
        "levels": list(LEVELS)[1:],
        "by_source": by_source,
        "history": history,
        "history_chart": history_chart(group, history) if len(history) > 1 else None,
        "history_is_cut": records.history_is_cut(group),
        "unranked": requested_page(
            request, _as_rows(groups.unranked_runs(group)), NEWEST_FIRST, prefix="u", size=20
        ),
        "elsewhere": [(g, groups.what_differs(group, g)) for g in groups.other_groups(group)],
    }
    return render_page(request, "runs/group.html", context, partials=["results"], json=True)


def _table(
    request: HttpRequest, group: ComparisonGroup, ranked: RunQuerySet, sort: str
) -> HttpResponse:
    name, wanted = f"group {group}", request.GET.get("table")
    if wanted == "history":
        rows = (
            [*(read(step.run) for read in columns.RESULT.values()), step.is_record]
            for step in records.history(group)
        )
        return table_response(request, f"{name} history", [*columns.RESULT, "record"], rows)
    if wanted == "unranked" or not group.size:
        return paged_table(request, name, columns.RUN, groups.unranked_runs(group), NEWEST_FIRST)
    return paged_table(request, name, columns.RUN, ranked, groups.ORDERS[sort])


def _as_rows(runs: RunQuerySet) -> RunQuerySet:
    """All else is the same for every run of a group."""
    return runs.defer(None).select_related(None).select_related("standing", "implementation")


def _top_two(group: ComparisonGroup) -> list[Run]:
    runs = groups.runs_placed(group.id, 1, 2)
    for run in runs:
        run.group = group
    return runs
