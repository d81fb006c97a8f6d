"""Tables of the models that operations are tagged with, and of the kernels to pick for one."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from runs.models import Run
from runs.policy.baselines import Verdict
from runs.policy.frozen import Kind
from runs.queries import directory
from runs.queries.reproduction import Challenge
from runs.search.model_kernels import MOST_TOKENS, ModelKernels, model_kernels
from runs.tables.column import Address, Column, flattened, json_only, page_of_row, through
from runs.tables.directory import COVERAGE
from runs.tables.floors import TimeFloor
from runs.tables.groups import ListedGroupBrief
from runs.tables.runs import RUN, RunGap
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


def _measure_command(challenge: Challenge) -> str | None:
    return None if challenge.missing else challenge.measure


_CHALLENGE = [
    Column("fetch_command", str, "fetch", key="fetch"),
    Column("measure_command", Text, _measure_command, key="measure"),
    Column("why_not_measurable", Text, lambda challenge: " ".join(challenge.missing)),
]
BaselineChallenge: Any = shape_of("BaselineChallenge", _CHALLENGE)


def _kernel_columns(name: str, key: str) -> list[Column]:
    """For files, of one of a pick's runs."""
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
    Column("measured_at", str, "case_text"),
    Column(
        "far_from_tokens",
        bool,
        lambda pick: bool(pick.far_text),
        description="Over twice, or under half, the tokens asked for.",
    ),
    Column("verdict", Verdict, description="How the baseline fares against its best rival."),
    Column("verdict_text", description="The same in words, said of the fastest kernel."),
    Column("speedup", float | None, description="The rival's over the baseline."),
    Column("usable_instead", Text, description="`fastestUsable` in words, if it is not `fastest`."),
    Column(
        "left_to_gain",
        float | None,
        description="The speedup at which the fastest would reach a tight floor.",
    ),
    *_kernel_columns("baseline", "baseline"),
    *_kernel_columns("rival", "rival"),
    *flattened("challenge", "challenge", _CHALLENGE),
    json_only("baseline", ModelKernel | None),
    json_only("rival", ModelKernel | None, description="The baseline's best rival."),
    json_only("gap", RunGap | None, description="Between those two."),
    json_only("challenge", BaselineChallenge | None, description="Where the baseline is fastest."),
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

# A snapshot is read by people, so it has few of the columns, in the page's order.
_FROZEN: dict[str, tuple[str, Kind]] = {
    "operation": ("Operation", "text"),
    "measured_at": ("Measured at", "text"),
    "fastest": ("Fastest kernel", "text"),
    "fastest_value": ("Result", "value"),
    "unit": ("Unit", "unit"),
    "verdict_text": ("Against the baseline", "text"),
    "left_to_gain": ("Left to gain", "ratio"),
    "fastest_license": ("Licence", "text"),
    "usable_instead": ("Alternative with a permissive licence", "text"),
}
_IN_FILES = {column.name: column for column in KERNELS if column.in_files}
FROZEN_KERNELS = [
    replace(_IN_FILES[name], heading=heading, kind=kind)
    for name, (heading, kind) in _FROZEN.items()
]


class KernelFilters(Filters):
    hardware: str = Field(default="", description="Default: the best covered device.")
    tokens: int | None = Field(default=None, ge=1, le=MOST_TOKENS, description="In one call.")

    def kernels(self, slug: str) -> ModelKernels:
        return model_kernels(slug, self.hardware, self.tokens)

    def table(self, kernels: ModelKernels) -> Table:
        rows = kernels.measured + kernels.unmeasured
        return Table(kernels.slug, KERNELS, rows, filters=self, caveats=kernels.caveats)


def model_coverage_table(slug: str) -> Table:
    """Each operation's largest group on every device."""
    rows = directory.model_coverage(slug)
    return Table(slug, COVERAGE, rows, ("operation_id", "id"), run="main_group.listed_leader")
