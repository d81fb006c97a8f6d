"""An index of sitemaps, each over a range of ids, so that none counts or skips through a table."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import escape
from django.views.decorators.http import require_safe

from runs.manifests.canonical import hex_of
from runs.models import ComparisonGroup, Operation, Run
from runs.queries import directory
from runs.queries.implementations import listed_implementations
from runs.queries.urls import absolute_url

IDS_A_PAGE = 5000
_FIXED = (
    *("/", "/runs", "/operations", "/projects", "/gpus", "/models", "/sources"),
    *("/records", "/advisories", "/methodology"),
)


class Section(NamedTuple):
    rows: Callable[[], QuerySet[Any]]
    column: str = "slug"


# Each is named after the first part of its pages' addresses.
SECTIONS = {
    "runs": Section(Run.objects.listed, "manifest_id"),
    "groups": Section(lambda: ComparisonGroup.objects.filter(size__gt=1).exclude(key=None), "key"),
    "operations": Section(Operation.objects.all),
    "implementations": Section(listed_implementations),
    "projects": Section(directory.listed_projects),
    "gpus": Section(directory.listed_hardware),
    "sources": Section(directory.listed_sources),
}


def _document(request: HttpRequest, root: str, entry: str, paths: Iterable[str]) -> HttpResponse:
    site = escape(absolute_url(request, "/").rstrip("/"))
    entries = "".join(f"<{entry}><loc>{site}{escape(path)}</loc></{entry}>\n" for path in paths)
    return HttpResponse(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</{root}>\n',
        content_type="application/xml",
    )


def _page_numbers(section: Section) -> range:
    ids = section.rows().order_by("id").values_list("id", flat=True)
    first, last = ids.first(), ids.last()
    return range(first // IDS_A_PAGE, last // IDS_A_PAGE + 1) if first and last else range(0)


@require_safe
def sitemap_index(request: HttpRequest) -> HttpResponse:
    pages = [(name, n) for name, section in SECTIONS.items() for n in _page_numbers(section)]
    paths = [reverse("sitemap-page", args=page) for page in [("site", 0), *pages]]
    return _document(request, "sitemapindex", "sitemap", paths)


@require_safe
def sitemap_page(request: HttpRequest, name: str, number: int) -> HttpResponse:
    if (name, number) == ("site", 0):
        models = directory.listed_models(most=IDS_A_PAGE)
        paths = [*_FIXED, *(reverse("model", args=[each.slug]) for each in models if each.slug)]
    elif name in SECTIONS and number in _page_numbers(section := SECTIONS[name]):
        start = number * IDS_A_PAGE
        rows = section.rows().filter(id__gte=start, id__lt=start + IDS_A_PAGE).order_by("id")
        refs = dict.fromkeys(rows.values_list(section.column, flat=True))
        paths = [f"/{name}/{hex_of(ref)}" for ref in refs]
    else:
        raise Http404
    return _document(request, "urlset", "url", paths)
