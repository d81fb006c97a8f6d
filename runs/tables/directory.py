"""Tables of operations, projects, devices and sources."""

from functools import cached_property
from typing import Any

from runs.models import Hardware, Project, Source
from runs.queries import directory, gaps, operations, projects
from runs.queries.operations import MOST_RUNS_FIRST
from runs.tables.column import Column, flattened, json_only, page_of_row, through
from runs.tables.groups import LISTED_GROUP, LedGroup
from runs.tables.runs import SELF_PUBLISHED
from runs.tables.shape import Instant, Label, Text, shape_of
from runs.tables.table import Filters, Table

_NAME = Column("name")
_RUNS = Column("runs", int, "run_count", key="runCount")
_URL = Column("url", str, page_of_row())
_SLUG = json_only("slug", str)
_AS_ADDED = ("pk",)

OPERATION = [
    _NAME,
    Column("family"),
    _RUNS,
    _URL,
    _SLUG,
    json_only("digest", str),
    json_only("dtypes", list[str]),
]
OperationRow: Any = shape_of("OperationRow", OPERATION)
# The list of all operations also names the source of each one's newest run.
LISTED_OPERATION = [*OPERATION[:2], Column("source", Text, "source_name"), *OPERATION[2:]]
ListedOperation: Any = shape_of("ListedOperation", LISTED_OPERATION)


class OperationFilters(Filters):
    family: str = ""

    def table(self) -> Table:
        return Table(
            "operations",
            LISTED_OPERATION,
            operations.listed_operations(self.family),
            MOST_RUNS_FIRST,
            filters=self,
            steady_order=_AS_ADDED,
        )


def unmeasured_table(hardware: Hardware) -> Table:
    name, rows = f"{hardware.slug} unmeasured", gaps.unmeasured_on(hardware)
    return Table(name, OPERATION, rows, MOST_RUNS_FIRST, steady_order=_AS_ADDED)


PROJECT = [
    *through("project", [_NAME, _SLUG]),
    Column("wins", int, key="winCount"),
    _RUNS,
    *through("project", [_URL]),
    Column("clear_wins", int, "clear", key="clearWinCount"),
    Column("close_wins", int, "close", key="closeWinCount"),
]
ProjectRow: Any = shape_of("ProjectRow", PROJECT)
WIN = [
    Column("operation", Text, "group.operation", key="operation.name"),
    Column("hardware", Text, "group.hardware", key="hardware.name"),
    *through("group", LISTED_GROUP),
    Column("clear", bool, description="Whether the gap to `rival` is real."),
    Column("ratio", float, description="The gap to `rival`."),
    Column("rival", Text, key="rival.name"),
    *flattened("leader", "group.listed_leader", [SELF_PUBLISHED]),
    json_only("operation", Label | None, "group.operation"),
    json_only("hardware", Label | None, "group.hardware"),
    json_only("rival", Label | None, description="The next project."),
]
ProjectWin: Any = shape_of("ProjectWin", WIN)


class WinFilters(Filters):
    """The device and source that wins are counted within."""

    hardware: str = ""
    source: str = ""

    @cached_property
    def scope(self) -> tuple[Hardware | None, Source | None]:
        """Raises NotFound."""
        return projects.scope_of(self.hardware, self.source)

    def projects_table(self) -> Table:
        return Table(
            "projects",
            PROJECT,
            projects.win_counts(*self.scope),
            projects.MOST_WINS_FIRST,
            filters=self,
            steady_order=("project_id",),
        )

    def wins_table(self, project: Project) -> Table:
        return Table(
            f"{project.slug} wins",
            WIN,
            projects.wins_of(project, *self.scope),
            projects.CLEAREST_FIRST,
            filters=self,
            steady_order=("group_id",),
            run="group.listed_leader",
        )


HARDWARE = [
    _NAME,
    Column("architecture"),
    Column("operations", int, "operation_count", key="operationCount"),
    Column("groups", int, "group_count", key="groupCount"),
    _RUNS,
    _URL,
    Column("serving_runs", int, "serving_run_count", key="servingRunCount"),
    _SLUG,
    json_only("vendor", str),
    json_only("peak_bandwidth_gb_s", int | None, "peaks.bandwidth"),
    json_only("cache_mb", int | None, "device.cache"),
    json_only("cache_bytes", int | None, "peaks.cache_bytes"),
    json_only(
        "peak_tflops", dict[str, float], lambda row: row.peaks.known_tflops if row.peaks else {}
    ),
]
HardwareRow: Any = shape_of("HardwareRow", HARDWARE)


def hardware_table() -> Table:
    rows = directory.devices_with_results()
    return Table("gpus", HARDWARE, rows, MOST_RUNS_FIRST, steady_order=_AS_ADDED)


_ON_HARDWARE = [
    Column("hardware", key="hardware.name"),
    Column("groups", int, "group_count", key="groupCount"),
    json_only("hardware", Label),
    json_only("ranked_count", int),
]
HardwareCoverage: Any = shape_of("HardwareCoverage", _ON_HARDWARE)
COVERAGE = [
    Column("operation", key="operation.name"),
    *_ON_HARDWARE,
    *flattened("mainGroup", "main_group", LISTED_GROUP),
    *flattened("mainGroup.leader", "main_group.listed_leader", [SELF_PUBLISHED]),
    json_only("operation", Label),
    json_only(
        "main_group",
        LedGroup,
        description="It has the most ranked runs, and its leader is the best known kernel.",
    ),
]
OperationCoverage: Any = shape_of("OperationCoverage", COVERAGE)


class CoverageFilters(Filters):
    family: str = ""

    def table(self, hardware: Hardware) -> Table:
        return Table(
            hardware.slug,
            COVERAGE,
            directory.coverage_on(hardware, self.family).select_related("hardware"),
            directory.BEST_COVERED_FIRST,
            filters=self,
            steady_order=("operation_id",),
            run="main_group.listed_leader",
        )


_CREDIT = [
    Column("name", Text),
    Column("license", Text),
    Column("attribution", Text),
    _SLUG,
    json_only("kind", Text),
    json_only("url", Text, description="The source's own site."),
]
SourceCredit: Any = shape_of("SourceCredit", _CREDIT)
SOURCE = [
    *_CREDIT,
    Column("last_synced_at", Instant | None),
    Column("runs", int, "standing_count", key="runCount"),
    Column("url", str, page_of_row(), key="pageUrl"),
    json_only("terms", Text),
]
SourceRow: Any = shape_of("SourceRow", SOURCE)


def source_table() -> Table:
    rows = directory.listed_sources()
    return Table("sources", SOURCE, rows, MOST_RUNS_FIRST, steady_order=_AS_ADDED)
