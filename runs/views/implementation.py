from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.queries import implementations
from runs.queries.lookup import NotFound
from runs.queries.source_diff import source_diff
from runs.tables.runs import RevisionFilters
from runs.views.files import table_file, wants_file
from runs.views.rendering import redirect_keeping_query, render_page, table_page


@require_safe
@public_page
def implementation_page(request: HttpRequest, slug: str) -> HttpResponse:
    revisions = implementations.find_revisions(slug)
    if slug != revisions[0].slug:
        return redirect_keeping_query(request, revisions[0].get_absolute_url())
    filters = RevisionFilters.read(request.GET)
    table = filters.table(revisions)
    if wants_file(request):
        return table_file(request, table)
    shown, page = filters.shown(revisions), table_page(request, table)
    files = implementations.source_files([shown, *revisions])
    readable = [r for r in revisions if implementations.is_readable(files.get(r.source_digest))]
    file = files.get(shown.source_digest)
    context = {
        "implementation": shown,
        "one_revision": bool(filters.revision),
        "revisions": revisions,
        "readable": readable if len({each.source_digest for each in readable}) > 1 else [],
        "file": file,
        "named_file": file and file.as_named_file._replace(uri=shown.file_in(file.uri)),
        "in_repository": shown.file_in(shown.spec["projectRevision"].get("repository", "")),
        "recipes": implementations.recipes(shown),
        "rivals": implementations.rivals(page.rows),
        "page": page,
    }
    return render_page(
        request, "runs/implementation.html", context, partials=["results"], table=table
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
