"""The models that operations are tagged with."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router

from runs.api.paging import Listing, Paged, Paging
from runs.caching import public_page
from runs.queries import directory
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.urls import site_url
from runs.tables.column import json_only
from runs.tables.directory import OPERATION, OperationCoverage
from runs.tables.models import KernelFilters, ModelGap, ModelPick, ModelRow
from runs.tables.shape import Json, Label, shape_of

router = Router(tags=["directory"])
router.add_decorator(public_page, mode="view")


class ModelPage(Paged):
    models: list[ModelRow]


@router.get("/models", response=ModelPage)
def list_models(request: HttpRequest, paging: Query[Paging]) -> Json:
    """The models that operations are tagged with, by name."""
    page = directory.page_of_models(paging.cursor, paging.limit)
    return {"models": page.rows, "nextCursor": page.next}


ModelOperation: Any = shape_of(
    "ModelOperation", [*OPERATION, json_only("coverage", list[OperationCoverage], "best")]
)


class ModelDetail(Paged, Label):
    hardware: Label | None
    tokens: int
    hardwareChoices: list[Label]
    summary: str = Field(description="How the baselines fare, in words.")
    caveats: list[str]
    kernels: list[ModelPick]
    unmeasured: list[ModelGap]
    partial: bool = Field(description="Whether the model has more operations than are listed.")
    operations: list[ModelOperation]


@router.get("/models/{path:slug}", response=ModelDetail)
def get_model(
    request: HttpRequest, slug: str, listing: Query[Listing], filters: Query[KernelFilters]
) -> Json:
    """A model's `kernels` on one device, at the cases nearest to a token count.

    `slug` may also be the name as people write it, such as `deepseek-ai/DeepSeek-V3`.
    `operations` is paged, and has each one's best known kernel on every device.
    """
    slug = directory.find_model(slug)
    kernels = filters.kernels(slug)
    kernels.add_challenges(site_url(request))
    order = MOST_RUNS_FIRST if listing.sort == "top" else ("pk",)
    return {
        "slug": slug,
        "name": kernels.name,
        "hardware": kernels.hardware,
        "tokens": kernels.tokens,
        "hardwareChoices": [device for device, _ in kernels.choices],
        "summary": kernels.summary,
        "caveats": kernels.caveats,
        "kernels": kernels.measured,
        "unmeasured": kernels.unmeasured,
        "partial": kernels.has_more,
        **listing.page_of_list("operations", directory.model_operations(slug), order),
    }
