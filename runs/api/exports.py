"""The newest export of the public record, as the worker last built it."""

from base64 import b64encode

from django.http import HttpRequest, StreamingHttpResponse
from django.urls import reverse
from ninja import Router
from ninja.errors import HttpError

from runs.actions.export_job import read_export, servable_exports
from runs.api.schemas.base import Instant, Shape
from runs.api.serializers import Json, instant
from runs.models.export import Export
from runs.queries.lookup import NotFound
from runs.queries.urls import absolute_url

router = Router(tags=["exports"])
MEDIA_TYPE = "application/zstd"
NEWEST = "latest.jsonl.zst"
_FILE = {"description": "Zstandard-compressed JSON Lines", "content": {MEDIA_TYPE: {}}}


class LatestExport(Shape):
    file: str
    url: str
    sha256: str
    sizeBytes: int
    lines: int
    generatedAt: Instant


def _newest() -> Export:
    if export := servable_exports().first():
        return export
    raise HttpError(503, "No export is ready. One is built soon after each change to the record.")


@router.get("/exports/latest.json", response=LatestExport)
def get_latest_export(request: HttpRequest) -> Json:
    """Names the newest export, with its checksum. It answers 503 until one is ready."""
    export = _newest()
    return {
        "file": export.file_name,
        "url": absolute_url(request, reverse("api:download_export", args=[export.file_name])),
        "sha256": export.sha256,
        "sizeBytes": export.size_bytes,
        "lines": export.lines,
        "generatedAt": instant(export.generated_at),
    }


@router.get("/exports/{file}", openapi_extra={"responses": {200: _FILE}})
def download_export(request: HttpRequest, file: str) -> StreamingHttpResponse:
    """The file that `latest.json` names, or `latest.jsonl.zst`. `ingest` reads it."""
    named = (each for each in servable_exports() if each.file_name == file)
    export = _newest() if file == NEWEST else next(named, None)
    if export is None:
        raise NotFound("No such export is kept. /api/v1/exports/latest.json names the newest.")
    headers = {
        "Content-Length": export.size_bytes,
        "Content-Disposition": f'attachment; filename="{export.file_name}"',
        "ETag": f'"{export.sha256}"',
        "Repr-Digest": f"sha-256=:{b64encode(bytes.fromhex(export.sha256)).decode()}:",
    }
    return StreamingHttpResponse(read_export(export), content_type=MEDIA_TYPE, headers=headers)
