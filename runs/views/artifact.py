from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.importers.formats.table import TEMPLATE
from runs.models import Artifact
from runs.queries.artifacts import runs_naming, withdrawn_with
from runs.views.artifact_listing import MOST_CHARACTERS, listing_of
from runs.views.rendering import render_page, tombstone

_RUNS_SHOWN = 20


def _download(content: str, media_type: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=f"{media_type}; charset=utf-8", headers=headers)


def _page(request: HttpRequest, digest: str, status: int = 200) -> HttpResponse:
    stored = Artifact.objects.filter(digest=digest)
    artifact = get_object_or_404(stored.defer("content"))
    runs = runs_naming(digest, _RUNS_SHOWN + 1)
    context = {"artifact": artifact, "runs": runs[:_RUNS_SHOWN], "more": len(runs) > _RUNS_SHOWN}
    if artifact.is_public:
        start = stored.values_list(Left("content", MOST_CHARACTERS + 1), flat=True).get()
        listing = listing_of(start[:MOST_CHARACTERS], artifact.file_name)
        context |= {"listing": listing.html, "cut": listing.characters < len(start)}
    return render_page(request, "artifacts/artifact.html", context, status=status)


@require_safe
@public_page
def artifact_page(request: HttpRequest, hex: str) -> HttpResponse:
    if run := withdrawn_with(f"sha256:{hex}"):
        return tombstone(request, run)
    return _page(request, f"sha256:{hex}")


@require_safe
@public_page
def artifact_text(request: HttpRequest, hex: str) -> HttpResponse:
    if run := withdrawn_with(f"sha256:{hex}"):
        return tombstone(request, run)
    artifact = get_object_or_404(Artifact, digest=f"sha256:{hex}")
    if not artifact.is_public:
        return _page(request, artifact.digest, 403 if artifact.has_content else 404)
    # Named by digest: an uploader's own file name could make the download look like a program.
    return _download(artifact.content, "text/plain", f"{hex[:12]}.txt")


@require_safe
@public_page
def table_template(request: HttpRequest) -> HttpResponse:
    return _download(TEMPLATE, "text/csv", "results-table.csv")
