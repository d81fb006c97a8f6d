"""Manifests as they were hashed, and the JSON Schema of each kind."""

from functools import cache

from django.http import HttpRequest
from django.urls import reverse
from ninja import Router
from ninja.errors import HttpError

from runs.api.problem import problems
from runs.caching import public_page
from runs.manifests import kinds
from runs.manifests.manifest import adapter_for
from runs.manifests.validation import shown
from runs.models import Manifest, Tombstone
from runs.policy.permalinks import whole_digest
from runs.queries.hidden import is_hidden_manifest
from runs.queries.lookup import NotFound, Withdrawn, find_run, find_serving_run
from runs.queries.urls import absolute_url
from runs.tables.shape import Json, Shape, Spec

router = Router(tags=["manifests"])
router.add_decorator(public_page, mode="view")


class ManifestDocument(Shape):
    apiVersion: str
    kind: str
    metadata: Spec
    spec: Spec


class SchemaLinks(Shape):
    schemas: dict[str, str]


def _why_gone(kind: str) -> str:
    if kind == kinds.IMPLEMENTATION:
        return "Every run of this implementation was withdrawn."
    run = "serving run" if kind in kinds.SERVING_PARTS else "run"
    return f"Every {run} that names this was withdrawn."


@router.get("/manifests/{digest}", response={200: ManifestDocument, **problems(410)})
def get_manifest(request: HttpRequest, digest: str) -> Json:
    """Any manifest that is held, by its whole digest, with or without `sha256:`."""
    digest = whole_digest(digest) or ""
    manifest = Manifest.objects.filter(digest=digest).first()
    if manifest is None:
        tombstone = Tombstone.objects.filter(digest=digest).first()
        if tombstone:
            raise Withdrawn(tombstone)
        raise NotFound("No manifest with that digest is held. Give all 64 digits.")
    if manifest.kind == kinds.RUN:
        find_run(digest)  # Raises if it was withdrawn.
    elif manifest.kind == kinds.SERVING_RUN:
        find_serving_run(digest)
    elif is_hidden_manifest(manifest):
        raise HttpError(410, _why_gone(manifest.kind))
    return manifest.document


@router.get("/schemas", response=SchemaLinks)
def list_schemas(request: HttpRequest) -> Json:
    """The address of each kind's JSON Schema."""
    paths = {kind: reverse("api:get_schema", args=[kind]) for kind in kinds.SPECS}
    return {"schemas": {kind: absolute_url(request, path) for kind, path in paths.items()}}


@cache
def _json_schema(kind: str) -> Json:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | adapter_for(kind).json_schema()


@router.get("/schemas/{kind}", response=Spec)
def get_schema(request: HttpRequest, kind: str) -> Json:
    """One kind's JSON Schema. It cannot state rules between fields: `validate` checks those too."""
    kind = kind.removesuffix(".json")
    if kind not in kinds.SPECS:
        raise NotFound(f"No kind is called {shown(kind)}. They are: {', '.join(kinds.SPECS)}.")
    return _json_schema(kind)
