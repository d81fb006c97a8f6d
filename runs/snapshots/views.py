from statistics import median
from typing import Any

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.policy.frozen import heading_groups
from runs.queries.urls import absolute_url
from runs.snapshots import queries
from runs.snapshots.queries import Frozen, FrozenLine
from runs.views.files import file_of_lines
from runs.views.rendering import redirect_keeping_query, render_page
from runs.views.sharing import PLAIN_TEXT

ROWS = 100
# Times the middle value, so that one outlier does not flatten the other bars.
_BAR_CUT = 8
# A spreadsheet's cell holds 32,767 characters.
_MOST_DIGESTS = 400


def _full_bar(drawn: list[float], is_cut: bool) -> float:
    most = max(drawn, default=0)
    return min(most, _BAR_CUT * median(drawn)) if drawn and is_cut else most


def frozen_table(frozen: Frozen, page: str | None = None) -> dict[str, Any]:
    """The context of `snapshots/_table.html`."""
    (once, columns), barred = frozen.layout(), frozen.about["barred"]
    shown = Paginator(frozen.rows, ROWS).get_page(page)
    # A phone keeps the name and the figure that is drawn.
    name = next((column for column in columns if column.kind == "text"), None)
    figure = barred if any(column.name == barred for column in columns) else "value"
    vital = (figure, "rank", "fastest_value")
    kept = [column for column in columns if column == name or column.name in vital]
    drawn = [value for row in shown if (value := row.cells.get(barred))]
    return {
        "frozen": frozen,
        "once": once,
        "columns": [(column, column in kept) for column in columns],
        "groups": heading_groups(column.heading for column in columns),
        "page": shown,
        "rows": [
            (row, [(c, c in kept, row.text(c), row.cells[c.name]) for c in columns if row.cells])
            for row in shown
        ],
        "full_bar": _full_bar(drawn, is_cut=barred in ("value", "speedup")),
    }


def _digests(row: FrozenLine) -> str:
    if len(row.runs) > _MOST_DIGESTS:
        return f"{len(row.runs)} runs, which the JSON lists"
    return " ".join(row.runs)


@require_safe
@public_page
@cache_control(no_cache=True)
def snapshot_page(request: HttpRequest, ref: str) -> HttpResponse:
    snapshot = queries.find_snapshot(ref)
    if ref != snapshot.hex:
        return redirect_keeping_query(request, snapshot.get_absolute_url())
    frozen = queries.as_of_today(snapshot)
    bibtex = queries.bibtex(snapshot, frozen, absolute_url(request, snapshot.get_absolute_url()))
    match request.GET.get("format", ""):
        case "" | "html":
            context = {"snapshot": snapshot, "bibtex": bibtex}
            context |= frozen_table(frozen, request.GET.get("page"))
            return render_page(request, "snapshots/snapshot.html", context, json=True)
        case "csv" | "md":
            names = [column.name for column in frozen.columns]
            rows = ([*map(row.cells.get, names), _digests(row), row.notice] for row in frozen.rows)
            headings = [*names, "runs", "today"]
            return file_of_lines(request, str(snapshot), headings, rows, frozen.caveats)
        case "latex" | "tex":
            return HttpResponse(f"{queries.latex(snapshot, frozen)}\n", content_type=PLAIN_TEXT)
        case "bibtex":
            return HttpResponse(f"{bibtex}\n", content_type=PLAIN_TEXT)
    raise BadRequest("format: must be csv, md, latex or bibtex.")
