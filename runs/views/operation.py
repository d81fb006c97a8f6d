from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.db.bulk import chunked
from runs.models import ComparisonGroup, Operation
from runs.queries import operations
from runs.queries.lookup import NotFound, find_by_slug
from runs.queries.neighbours import Podium
from runs.queries.operations import LARGEST_FIRST, ROWS
from runs.queries.reproduction import Problem, challenge_of
from runs.queries.same_work import in_other_operations
from runs.queries.signature import arguments
from runs.queries.sweep import DEPTH, Sweep, sweep
from runs.queries.urls import site_url
from runs.tables.directory import OperationFilters
from runs.tables.groups import LeaderFilters, chart_table
from runs.views.charts import sweep_chart
from runs.views.files import table_file, wants_file
from runs.views.operation_problem import reference_of
from runs.views.rendering import redirect_keeping_query, render_page, table_page


@require_safe
@public_page
def operation_list(request: HttpRequest) -> HttpResponse:
    filters = OperationFilters.read(request.GET)
    table = filters.table()
    if wants_file(request):
        return table_file(request, table)
    context = {"page": table_page(request, table, ROWS), "family": filters.family}
    template = "runs/operation_list.html"
    return render_page(request, template, context, partials=["results"], table=table)


@require_safe
@public_page
def operation_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation = find_by_slug(Operation, slug)
    if slug != operation.slug:
        return redirect_keeping_query(request, operation.get_absolute_url())
    filters = LeaderFilters.read(request.GET)
    table = filters.table(operation)
    if wants_file(request) and request.GET.get("table") != "chart":
        return table_file(request, table, _as_paged)
    page = table_page(request, table, ROWS)
    hardware, workload = filters.device, filters.workload
    charted = page.rows
    if workload and charted:
        around = operations.with_leaders(operations.ranked_groups(operation, hardware))
        charted = list(dict.fromkeys([*charted, *around.order_by(*LARGEST_FIRST)[:ROWS]]))
    if not (workload or request.GET.get("setup")):
        # Unless a reader chooses them, groups of unlisted runs are drawn only for lack of others.
        charted = [group for group in charted if group.listed_size] or charted
    found = sweep(
        charted,
        axis=request.GET.get("axis", ""),
        setup=request.GET.get("setup", ""),
        through=workload,
    )
    if wants_file(request):
        if not found:
            raise NotFound("This operation has no chart, as no size varies among its results.")
        return table_file(request, chart_table(operation, found))
    has_every_group = not (filters.chosen or page.next or page.previous)
    if has_every_group:
        workloads = [group.workload for group in page.rows if group.workload]
    else:
        workloads = operations.main_workloads(operation)
    if has_every_group and len({group.hardware_id for group in page.rows}) == 1:
        # It would add no device, no group and no order.
        coverage = []
    else:
        coverage = operations.coverage_of(operation)
    # Coverage leaves out unlisted runs, which this page has.
    devices = [each.hardware for each in (*coverage, *page.rows)]
    problem = Problem(operation)
    if not workload:
        charted = operations.headline_first(charted)
    twins = operations.same_problem(operation)
    context = {
        "operation": operation,
        "problem": problem,
        "reference": reference_of(problem),
        "challenge": challenge_of(problem, charted, site_url(request)),
        "arguments": arguments(operation),
        "constants": operations.constant_sizes(operation),
        "devices": list(dict.fromkeys(filter(None, devices))),
        "group_count": max(sum(each.group_count for each in coverage), len(page.rows)),
        "had_runs": not operation.standing_count and operation.runs.public().exists(),
        "hardware": hardware,
        "workload": workload,
        "workloads": operations.workload_choices(workloads),
        "twins": twins,
        "namesakes": [other for other in operations.namesakes(operation) if other not in twins],
        "same_work": in_other_operations(operation, page.rows),
        "models": operations.model_names(operation),
        "page": page,
        "setups": _by_setup(page.rows),
        "levels_differ": len({group.leader and group.leader.evidence for group in page.rows}) > 1,
        "has_shares": any(group.leader_share for group in page.rows),
    }
    if found and found.series:
        context |= _charted(found)
    elif charted and charted[0].size > 1:
        context |= {"podium": Podium(charted[0]), "podium_group": charted[0]}
    return render_page(request, "runs/operation.html", context, partials=["results"], table=table)


def _by_setup(groups: list[ComparisonGroup]) -> list[list[ComparisonGroup]]:
    """Groups that were measured alike stand together, from the smallest case to the largest."""
    setups: dict[tuple[str, ...], list[ComparisonGroup]] = {}
    for group in groups:
        setups.setdefault(group.identity[1:], []).append(group)
    return [sorted(each, key=operations.group_size_order) for each in setups.values()]


def _as_paged(groups: list[ComparisonGroup]) -> list[ComparisonGroup]:
    return [each for page in chunked(groups, ROWS) for setup in _by_setup(page) for each in setup]


def _charted(found: Sweep) -> dict[str, Any]:
    by_group = [{point.group_id: point for point in series.points} for series in found.series]
    return {
        "sweep": found,
        "depth": DEPTH,
        "chart": sweep_chart(found),
        "sweep_rows": [
            (case.group, case.sizes[found.axis], [each.get(case.group.id) for each in by_group])
            for case in found.cases
        ],
    }
