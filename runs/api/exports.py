"""The newest export of the public record, as the worker last built it."""

from base64 import b64encode
from typing import Annotated

from django.conf import settings
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import reverse
from ninja import Router
from ninja.errors import HttpError

from runs.models.export import Export
from runs.queries.lookup import NotFound
from runs.tables.column import Address
from runs.tables.shape import Instant, Json, Read, Shape

router = Router(tags=["exports"])
MEDIA_TYPE = "application/zstd"
NEWEST = "latest.jsonl.zst"
_FILE = {
    "description": "Zstandard-compressed JSON Lines, or CSV",
    "content": {MEDIA_TYPE: {}, "text/csv": {}},
}
_NOT_READY = "No export is ready. One is built soon after each change to the record."


def _download_address(export: Export) -> Address:
    return Address(reverse("api:download_export", args=[export.file_name]))


class LatestExport(Shape):
    file: Annotated[str, Read("file_name")]
    url: Annotated[str, Read(_download_address)]
    sha256: Annotated[str, Read("sha256")]
    sizeBytes: int
    lines: int
    generatedAt: Instant


class PinnedExports(Shape):
    exports: list[LatestExport]


def _newest() -> Export:
    export = Export.objects.servable().first()
    if export:
        return export
    raise HttpError(503, _NOT_READY)


def _named(file: str) -> Export:
    for export in Export.objects.all():
        if export.file_name == file:
            if export.is_served():
                return export
            if export.pinned:
                raise HttpError(410, "Something in this export has since been withdrawn or hidden.")
    raise NotFound("No such export is kept. /api/v1/exports/latest.json names the newest.")


def _flat_file(name: str) -> StreamingHttpResponse:
    export = _newest()
    size = export.flat_size(name)
    if size is None:
        raise HttpError(503, _NOT_READY)
    headers = {
        "Content-Length": size,
        "Content-Disposition": f'attachment; filename="{name}"',
        # Not the record's checksum: new rules can change ranks and leave the record as it is.
        "ETag": f'"{export.generated_at.timestamp()}"',
    }
    pieces = export.flat_pieces(name, size)
    return StreamingHttpResponse(pieces, content_type="text/csv; charset=utf-8", headers=headers)


@router.get("/exports", response=PinnedExports)
def list_pinned_exports(request: HttpRequest) -> Json:
    """The exports that a curator pinned, newest first. Their addresses can be cited."""
    pinned = Export.objects.filter(pinned=True).order_by("-id")
    return {"exports": [each for each in pinned if each.is_served()]}


@router.get("/exports/latest.json", response=LatestExport)
def get_latest_export(request: HttpRequest) -> Export:
    """Names the newest export, with its checksum. It answers 503 until one is ready."""
    return _newest()


@router.get("/exports/{file}", openapi_extra={"responses": {200: _FILE}})
def download_export(request: HttpRequest, file: str) -> StreamingHttpResponse:
    """A pinned file, the one that `latest.json` names, or `latest.jsonl.zst`.

    `runs.csv` and `serving-runs.csv` have every public run of the newest export, one to a row.
    """
    if file in settings.FLAT_FILES:
        return _flat_file(file)
    export = _newest() if file == NEWEST else _named(file)
    headers = {
        "Content-Length": export.size_bytes,
        "Content-Disposition": f'attachment; filename="{export.file_name}"',
        "ETag": f'"{export.sha256}"',
        "Repr-Digest": f"sha-256=:{b64encode(bytes.fromhex(export.sha256)).decode()}:",
    }
    return StreamingHttpResponse(export.pieces(), content_type=MEDIA_TYPE, headers=headers)
