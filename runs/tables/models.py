"""Tables of the models that operations are tagged with, and of the kernels to pick for one."""

from typing import Any

from pydantic import Field

from runs.models import Run
from runs.queries import directory
from runs.search.model_kernels import MOST_TOKENS, ModelKernels, model_kernels
from runs.tables.column import Address, Column, flattened, json_only, page_of_row, through
from runs.tables.directory import COVERAGE
from runs.tables.floors import TimeFloor
from runs.tables.groups import ListedGroupBrief
from runs.tables.runs import RUN
from runs.tables.shape import Label, Text, shape_of
from runs.tables.table import Filters, Table

MODEL = [
    Column("model", str, "slug", key="slug"),
    Column("operations", int, "operation_count", key="operationCount"),
    json_only("name", str),
]
ModelRow: Any = shape_of("ModelRow", MODEL)


def _code_url(run: Run) -> str | None:
    url = run.implementation.code.url if run.implementation else ""
    return Address(url) if url.startswith("/") else url


ModelKernel: Any = shape_of(
    "ModelKernel",
    [
        *RUN,
        Column("license", Text, "implementation.code.license"),
        Column("code_url", Text, _code_url),
        json_only("floor", TimeFloor | None, "limit"),
    ],
)


def _kernel_columns(name: str, key: str) -> list[Column]:
    """For files, of `fastest` or `usable`."""
    columns = [
        Column(name, str, "implementation_name", key="implementation"),
        Column(f"{name}_value", float, "value", key="value"),
        Column(f"{name}_share_of_limit", float, "limit.share", key="shareOfLimit"),
        Column(f"{name}_license", str, "implementation.code.license", key="license"),
        Column(f"{name}_code", str, _code_url, key="codeUrl"),
        Column(f"{name}_url", str, page_of_row(), key="url"),
    ]
    return flattened(key, name, columns)


_PICK = [
    Column("source", str, "fastest.source.name", key="fastest.sourceName"),
    Column("hardware", str, "fastest.hardware", key="fastest.hardware"),
    Column("tokens", int | None, description="Null for a suite, or where the axes do not say."),
    Column("workload", str, "group.workload", key="group.workload"),
    Column("unit", str, "fastest.unit", key="fastest.unit"),
    *_kernel_columns("fastest", "fastest"),
    *_kernel_columns("usable", "fastestUsable"),
    Column("fastest_self_published", bool, "fastest.self_published", key="fastest.selfPublished"),
    Column(
        "usable_self_published", bool, "usable.self_published", key="fastestUsable.selfPublished"
    ),
    json_only("group", ListedGroupBrief),
    json_only("fastest", ModelKernel),
    json_only(
        "fastest_usable",
        ModelKernel | None,
        "usable",
        description="Public code, permissive licence.",
    ),
]
NearestCase: Any = shape_of("NearestCase", [json_only("operation", Label), *_PICK])
_ENTRY = [
    Column("operation", key="operation.name"),
    json_only("operation", Label),
    json_only(
        "also_measured",
        list[NearestCase],
        "namesakes",
        description="Other definitions of the same name.",
    ),
    json_only("other_hardware", list[Label]),
]
KERNELS = [*_ENTRY, *through("pick", _PICK)]
ModelGap: Any = shape_of("ModelGap", _ENTRY)
ModelPick: Any = shape_of("ModelPick", KERNELS)


class KernelFilters(Filters):
    hardware: str = Field(default="", description="Default: the best covered device.")
    tokens: int | None = Field(default=None, ge=1, le=MOST_TOKENS, description="In one call.")

    def kernels(self, slug: str) -> ModelKernels:
        return model_kernels(slug, self.hardware, self.tokens)

    def table(self, kernels: ModelKernels) -> Table:
        return Table(kernels.slug, KERNELS, kernels.measured + kernels.unmeasured, filters=self)


def model_coverage_table(slug: str) -> Table:
    """Each operation's largest group on every device."""
    rows = directory.model_coverage(slug)
    return Table(slug, COVERAGE, rows, ("operation_id", "id"), run="main_group.listed_leader")
