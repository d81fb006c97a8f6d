"""An index of sitemaps, each over a range of ids, so that none counts or skips through a table."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.manifests.canonical import hex_of
from runs.models import ComparisonGroup, Implementation, Operation, Run, ServingRun
from runs.queries import directory
from runs.queries.urls import absolute_url

IDS_A_PAGE = 5000
_FIXED = (
    *("home", "runs", "operations", "projects", "gpus", "models", "sources"),
    *("suites", "records", "advisories", "methodology", "serving"),
)


class Section(NamedTuple):
    rows: Callable[[], QuerySet[Any]]
    column: str = "slug"


# Each is named as the plural of its pages' route.
SECTIONS = {
    "runs": Section(Run.objects.public, "manifest_id"),
    "serving-runs": Section(ServingRun.objects.public, "manifest_id"),
    "groups": Section(
        lambda: ComparisonGroup.objects.filter(listed_size__gt=1).exclude(key=None), "key"
    ),
    "operations": Section(lambda: Operation.objects.filter(is_listed=True)),
    "implementations": Section(Implementation.objects.public),
    "projects": Section(directory.listed_projects),
    "gpus": Section(directory.devices_with_results),
    "sources": Section(directory.listed_sources),
}


def _document(request: HttpRequest, root: str, entry: str, paths: Iterable[str]) -> HttpResponse:
    site = absolute_url(request, "/").rstrip("/")
    context = {"site": site, "root": root, "entry": entry, "paths": paths}
    return render(request, "sharing/sitemap.xml", context, content_type="application/xml")


def _page_numbers(section: Section) -> range:
    ids = section.rows().order_by("id").values_list("id", flat=True)
    first, last = ids.first(), ids.last()
    return range(first // IDS_A_PAGE, last // IDS_A_PAGE + 1) if first and last else range(0)


@require_safe
@public_page
def sitemap_index(request: HttpRequest) -> HttpResponse:
    pages = [(name, n) for name, section in SECTIONS.items() for n in _page_numbers(section)]
    paths = [reverse("sitemap-page", args=page) for page in [("site", 0), *pages]]
    return _document(request, "sitemapindex", "sitemap", paths)


@require_safe
@public_page
def sitemap_page(request: HttpRequest, name: str, number: int) -> HttpResponse:
    if (name, number) == ("site", 0):
        models = directory.listed_models(most=IDS_A_PAGE)
        paths = [
            *map(reverse, _FIXED),
            *(reverse("model", args=[m.slug]) for m in models if m.slug),
        ]
    elif name in SECTIONS and number in _page_numbers(section := SECTIONS[name]):
        start = number * IDS_A_PAGE
        rows = section.rows().filter(id__gte=start, id__lt=start + IDS_A_PAGE).order_by("id")
        refs = dict.fromkeys(rows.values_list(section.column, flat=True))
        paths = [reverse(name.removesuffix("s"), args=[hex_of(ref)]) for ref in refs]
    else:
        raise Http404
    return _document(request, "urlset", "url", paths)
