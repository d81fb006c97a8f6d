"""Tables of kernel runs."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from runs.manifests.kinds.run import Status
from runs.models import Implementation
from runs.models.run_queryset import NEWEST_FIRST, RunQuerySet
from runs.models.starter import outgrown_examples
from runs.queries import implementations
from runs.queries.run_list import filtered_runs
from runs.tables.column import Column, json_only, page_of_row
from runs.tables.shape import Instant, Number, Shape, Text, shape_of
from runs.tables.table import Filters, Table

Evidence = Literal["reported", "reproducible", "verified", "replicated"]

# These need no link of the run but its implementation.
RESULT = [
    json_only("id", str, "hex"),
    json_only("digest", str),
    Column("implementation", str, "implementation_name", heading="Implementation"),
    Column("value", Number | None, heading="Value", kind="value"),
    Column("unit", Text, heading="Unit", kind="unit"),
    Column("statistic", Text),
    Column("low_95", Number | None, "low"),
    Column("high_95", Number | None, "high"),
    Column("observed_at", Instant),
    Column("disputed", bool),
    Column("evidence", Evidence, "evidence_word", heading="Evidence", page="wide-only"),
    Column("flags", int, "flag_count", key="flagCount"),
    Column("url", str, page_of_row()),
]
SELF_PUBLISHED = Column("self_published", bool)
SHARE_OF_LIMIT = Column("share_of_limit", float | None, "limit.share")
RUN = [
    Column("rank", int | None, heading="Rank", kind="count"),
    Column("group_size", int, "group.size", heading="Ranked runs", kind="count"),
    *RESULT,
    Column("status", Status, heading="Status"),
    Column("operation", str, "operation_name", key="operationName"),
    Column("workload", Text, "group.workload"),
    Column("hardware", Text, "hardware.name"),
    Column("project", Text, "project.name", key="projectName", heading="Project"),
    Column("source", str, "source.name", key="sourceName"),
    Column("why_unranked", Text, lambda run: " ".join(run.why_unranked)),
    Column("group_url", str, page_of_row("group")),
    SELF_PUBLISHED,
    SHARE_OF_LIMIT,
    json_only("operation", Text, "operation.slug"),
    json_only("project", Text, "project.slug"),
    json_only("source", str, "source.slug"),
    json_only("comparison_key", Text, "group.key"),
    json_only("ineligible_reasons", list[str]),
    json_only("flagged", bool, lambda run: run.flag_count > 0),
    json_only("exposed", bool),
]
# A run, where another thing is the subject.
RunBrief: Any = shape_of("RunBrief", [*RESULT, SELF_PUBLISHED])
RunRow: Any = shape_of("RunRow", RUN)


class RunGap(Shape):
    """Between two ranked runs of one group. `ratio` is the larger value over the smaller."""

    ratio: float
    tooClose: bool
    spreadKnown: bool
    explanation: str


def marks_of(run: Any) -> str | None:
    return ", ".join(state.name for state in run.states) or None


def run_table(name: str, runs: RunQuerySet, filters: Filters | None = None) -> Table:
    """Newest first."""
    return Table(name, RUN, runs, NEWEST_FIRST, filters=filters or Filters(), run="")


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _check_moment(text: str) -> str:
    try:
        _moment(text)
    except (ValueError, OverflowError):
        raise PydanticCustomError("moment", "must be an ISO 8601 date or instant") from None
    return text


class RunFilters(Filters):
    operation: str = ""
    hardware: str = ""
    source: str = ""
    project: str = ""
    status: Literal["failed", Status] | None = Field(
        default=None, description="`failed` is any failure."
    )
    since: Annotated[str, AfterValidator(_check_moment)] = ""
    examples: bool = Field(
        default=True, description="False lets the starter's give way to real results."
    )

    def table(self) -> Table:
        runs = filtered_runs(
            operation=self.operation,
            hardware=self.hardware,
            source=self.source,
            project=self.project,
            status=self.status or "",
            since=_moment(self.since) if self.since else None,
        )
        if not self.examples:
            runs = runs.exclude(id__among=outgrown_examples())
        return run_table("runs", runs, self)


class RevisionFilters(Filters):
    revision: str = Field(default="", description="A digest, for that revision's runs alone.")

    def shown(self, revisions: list[Implementation]) -> Implementation:
        if not self.revision:
            return revisions[0]
        return implementations.find_revision(revisions, self.revision.removeprefix("sha256:"))

    def table(self, revisions: list[Implementation]) -> Table:
        wanted = [self.shown(revisions)] if self.revision else revisions
        return run_table(revisions[0].slug, implementations.results_of(wanted), self)
