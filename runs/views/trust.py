from datetime import datetime

from django.contrib.syndication.views import Feed
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from runs.models import Advisory, Run
from runs.policy.noise import AGREEMENT_BAND, DEFAULT_NOISE_BAND
from runs.policy.plausibility import FASTEST_LAUNCH_NS
from runs.queries.head_to_head import head_to_head
from runs.views.rendering import render_page, requested_page

MOST_CASES = 300


@require_safe
def methodology(request: HttpRequest) -> HttpResponse:
    figures = {
        "noise_band": f"{DEFAULT_NOISE_BAND:.0%}",
        "agreement_band": f"{AGREEMENT_BAND:.0%}",
        "fastest_launch": FASTEST_LAUNCH_NS,
    }
    return render_page(request, "trust/methodology.html", figures)


@require_safe
def advisory_list(request: HttpRequest) -> HttpResponse:
    page = requested_page(request, Advisory.objects.select_related("operation"), ("-id",))
    return render_page(
        request, "trust/advisories.html", {"page": page}, partials=["results"], json=True
    )


@require_safe
def advisory_page(request: HttpRequest, number: int) -> HttpResponse:
    advisory = get_object_or_404(Advisory.objects.select_related("operation"), id=number)
    exposed = Run.objects.listed().with_context().filter(exposures__advisory=advisory)
    context = {"advisory": advisory, "page": requested_page(request, exposed, ("-id",))}
    return render_page(request, "trust/advisory.html", context, partials=["results"], json=True)


class AdvisoryFeed(Feed):
    feed_type = Atom1Feed
    title = "KernelIndex harness advisories"
    link = "/advisories"

    def items(self) -> QuerySet[Advisory]:
        return Advisory.objects.select_related("operation").order_by("-id")[:50]

    def item_title(self, item: Advisory) -> str:
        return _feed_text(f"Withdrawn: {item.title}" if item.withdrawn_at else item.title)

    def item_description(self, item: Advisory) -> str:
        # Atom summaries are HTML.
        return escape(
            _feed_text(f"{item.scope_text}. {item.withdrawal_reason or item.description}")
        )

    def item_pubdate(self, item: Advisory) -> datetime:
        return item.published_at

    def item_updateddate(self, item: Advisory) -> datetime:
        return item.withdrawn_at or item.published_at


def _feed_text(text: str) -> str:
    """XML cannot carry control characters."""
    return "".join(char if char.isprintable() else " " for char in text)


@require_safe
def implementation_comparison(request: HttpRequest) -> HttpResponse:
    first, second = request.GET.get("a", "").strip(), request.GET.get("b", "").strip()
    context: dict[str, object] = {"a": first, "b": second}
    if first and second:
        result, room, tables = head_to_head(first, second), MOST_CASES, []
        for series in result.series[:20]:
            tables.append((series, series.cases[:room]))
            room = max(room - len(series.cases), 0)
        context |= {"result": result, "tables": tables}
    return render_page(request, "trust/implementations.html", context, json=bool(first and second))
