from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models.run_queryset import NEWEST_FIRST
from runs.queries import implementations
from runs.queries.lookup import NotFound
from runs.queries.source_diff import source_diff
from runs.views import columns
from runs.views.rendering import redirect_keeping_query, render_page, requested_page
from runs.views.tables import paged_table, wants_table


@require_safe
@public_page
def implementation_page(request: HttpRequest, slug: str) -> HttpResponse:
    revisions = implementations.find_revisions(slug)
    if slug != revisions[0].slug:
        return redirect_keeping_query(request, revisions[0].get_absolute_url())
    ref = request.GET.get("revision", "")
    shown = implementations.find_revision(revisions, ref) if ref else revisions[0]
    runs = implementations.results_of([shown] if ref else revisions)
    if wants_table(request):
        return paged_table(request, slug, columns.RUN, runs, NEWEST_FIRST)
    page = requested_page(request, runs, NEWEST_FIRST)
    files = implementations.source_files([shown, *revisions])
    readable = [r for r in revisions if implementations.is_readable(files.get(r.source_digest))]
    context = {
        "implementation": shown,
        "one_revision": bool(ref),
        "revisions": revisions,
        "readable": readable if len({each.source_digest for each in readable}) > 1 else [],
        "file": files.get(shown.source_digest),
        "recipes": implementations.recipes(shown),
        "rivals": implementations.rivals(page.rows),
        "page": page,
    }
    return render_page(
        request, "runs/implementation.html", context, partials=["results"], json=True
    )


@require_safe
@public_page
def diff_page(request: HttpRequest, slug: str) -> HttpResponse:
    revisions = implementations.find_revisions(slug)
    if slug != revisions[0].slug:
        return redirect_keeping_query(
            request, reverse("implementation-diff", args=[revisions[0].slug])
        )
    if not (request.GET.get("from") and request.GET.get("to")):
        raise NotFound("A diff needs two revisions. Choose them on the implementation’s page.")
    old, new = (implementations.find_revision(revisions, request.GET[n]) for n in ("from", "to"))
    context = {"old": old, "new": new, "diff": source_diff(old, new)}
    return render_page(request, "runs/implementation_diff.html", context, json=True)
