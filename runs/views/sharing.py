"""A run's citation and badge, and the notes for crawlers and agents."""

import json

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.http import conditional_page, require_safe

from runs.caching import public_page
from runs.models import Run, ServingRun
from runs.policy.ranking import rank_text
from runs.policy.states import SELF_PUBLISHED
from runs.queries.citation import Citation
from runs.queries.urls import absolute_url
from runs.views.rendering import render_page, run_view

PLAIN_TEXT = "text/plain; charset=utf-8"
# BibTeX goes as plain text, which a browser shows in place of saving it.
_MEDIA_TYPES = {"text": PLAIN_TEXT, "bibtex": PLAIN_TEXT, "csl": "application/json"}
_LETTER_WIDTH, _PADDING = 6.4, 12
_COLOURS = {
    "good": "#1a7f37",
    "plain": "#1f5fbf",
    "quiet": "#666",
    "warn": "#8a5a00",
    "bad": "#b3261e",
}


@require_safe
@public_page
@cache_control(no_cache=True)
@run_view
def cite_page(request: HttpRequest, run: Run | ServingRun) -> HttpResponse:
    permalink = absolute_url(request, run.get_absolute_url())
    citation = Citation(run, permalink, timezone.now().date())
    csl = json.dumps(citation.csl, indent=2, ensure_ascii=False)
    texts = {"text": citation.text, "bibtex": citation.bibtex, "csl": csl}
    wanted = request.GET.get("format", "")
    if wanted in texts:
        return HttpResponse(f"{texts[wanted]}\n", content_type=_MEDIA_TYPES[wanted])
    if wanted not in ("", "html"):
        raise BadRequest("format: must be text, bibtex or csl.")
    context: dict[str, object] = {"run": run}
    if isinstance(run, Run):
        badge_url = absolute_url(request, reverse("run-badge", args=[run.hex]))
        context["markdown"] = f"[![Rank on KernelIndex]({badge_url})]({permalink})"
    return render_page(request, "sharing/cite.html", context | texts, json=True)


def _badge_text(run: Run) -> tuple[str, str]:
    """The badge's words and tone. None of the words is a user's."""
    if run.retracted_at or run.status != "passed":
        return "retracted" if run.retracted_at else run.get_status_display(), "bad"
    if run.rank is None:
        return ["unranked", *(state.name for state in run.states if state.unranks)][-1], "quiet"
    words = rank_text(run.rank, run.group.size, brief=run.group.size == 1)
    if run.self_published:
        words += f", {SELF_PUBLISHED.name}"
    if run.disputed or run.flag_count:
        return f"{words}, {'disputed' if run.disputed else 'flagged'}", "warn"
    return words, "good" if run.rank == 1 and run.group.listed_kernels > 1 else "plain"


@require_safe
@public_page
@cache_control(no_cache=True)
@conditional_page
@run_view
def badge(request: HttpRequest, run: Run) -> HttpResponse:
    return badge_response(request, *_badge_text(run))


def badge_response(request: HttpRequest, words: str, tone: str) -> HttpResponse:
    colour = _COLOURS[tone]
    length = round(len(words) * _LETTER_WIDTH)
    context = {"words": words, "colour": colour, "length": length, "width": length + _PADDING}
    return render(request, "sharing/badge.svg", context, content_type="image/svg+xml")


@require_safe
@public_page
def site_note(request: HttpRequest, name: str) -> HttpResponse:
    context = {"site": absolute_url(request, "/").rstrip("/"), "limits": settings.LIMITS}
    return render(request, f"sharing/{name}", context, content_type=PLAIN_TEXT)
