from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from runs.models import ComparisonGroup, Run
from runs.models.run import NEWEST_FIRST
from runs.policy.evidence import Level
from runs.queries import groups
from runs.queries.lookup import find_group
from runs.views.rendering import redirect_keeping_query, render_page, requested_page

LEVELS = {level.word: level for level in Level}


@require_safe
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    group = find_group(key)
    if (home := groups.home_group(group)) != group:
        return HttpResponseRedirect(f"{home.get_absolute_url()}#unranked")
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
    page = requested_page(request, ranked, groups.ORDERS[sort])
    top = _top_two(group)
    context = {
        "group": group,
        "page": page,
        "rows": [
            (run, top[0].gap_to(run) if top else None, by_source and by_source.place_of(run))
            for run in page.rows
        ],
        "top": top,
        "lead": top[0].gap_to(top[1]) if len(top) == 2 else None,
        "sort": sort,
        "levels": list(LEVELS)[1:],
        "by_source": by_source,
        "unranked": requested_page(request, groups.unranked_runs(group), NEWEST_FIRST, prefix="u"),
        "elsewhere": [(g, groups.what_differs(group, g)) for g in groups.other_groups(group)],
    }
    return render_page(request, "runs/group.html", context, partials=["results"])


def _top_two(group: ComparisonGroup) -> list[Run]:
    runs = Run.objects.filter(standing__group=group, standing__position__lte=2)
    return list(
        runs.select_related("implementation", "group__protocol", "standing").order_by(
            "standing__position"
        )
    )
