from datetime import datetime

from django.contrib.syndication.views import Feed
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse_lazy
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import Advisory, Run
from runs.policy.measuring import CLOSE_GAP, ROW_ALLOWANCE
from runs.policy.noise import AGREEMENT_BAND, DEFAULT_NOISE_BAND, OVERLAP_BAND
from runs.policy.plausibility import FASTEST_LAUNCH_NS
from runs.policy.serving import MOST_FAILED
from runs.views.rendering import render_page, requested_page


@require_safe
@public_page
def methodology(request: HttpRequest) -> HttpResponse:
    figures = {
        "noise_band": f"{DEFAULT_NOISE_BAND:.0%}",
        "most_failed": f"{MOST_FAILED:.0%}",
        "overlap_band": f"{OVERLAP_BAND:.0%}",
        "agreement_band": f"{AGREEMENT_BAND:.0%}",
        "fastest_launch": FASTEST_LAUNCH_NS,
        "close_gap": f"{CLOSE_GAP:.0%}",
        "row_allowance": ROW_ALLOWANCE,
    }
    return render_page(request, "trust/methodology.html", figures)


@require_safe
@public_page
def advisory_list(request: HttpRequest) -> HttpResponse:
    page = requested_page(request, Advisory.objects.public().select_related("operation"), ("-id",))
    return render_page(
        request, "trust/advisories.html", {"page": page}, partials=["results"], json=True
    )


@require_safe
@public_page
def advisory_page(request: HttpRequest, number: int) -> HttpResponse:
    advisory = get_object_or_404(Advisory.objects.public().select_related("operation"), id=number)
    exposed = Run.objects.public().with_context().filter(exposures__advisory=advisory)
    context = {"advisory": advisory, "page": requested_page(request, exposed, ("-id",))}
    return render_page(request, "trust/advisory.html", context, partials=["results"], json=True)


class AdvisoryFeed(Feed):
    feed_type = Atom1Feed
    title = "KernelIndex harness advisories"
    link = reverse_lazy("advisories")
    author_name = "KernelIndex"

    def items(self) -> QuerySet[Advisory]:
        return Advisory.objects.public().select_related("operation").order_by("-id")[:50]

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
