"""The tables of a history: a project's series, one series' results, and a report's cases."""

from typing import Annotated, Any, Literal, NamedTuple

from django.conf import settings
from pydantic import Field

from runs.history.queries import overview
from runs.history.queries.changes import Change, Report
from runs.history.queries.series import Measured, Timeline, timeline_of
from runs.models import Commit, Project, Series, Tracking
from runs.policy.caveats import UNREVIEWED
from runs.policy.regressions import FASTER, SLOWER
from runs.tables.column import Address, Column, json_only, page_of_row, through
from runs.tables.shape import Instant, Read, Shape, Text, shape_of
from runs.tables.table import Filters, Table

Verdict = Literal[
    "slower", "faster", "unchanged", "new", "missing", "failed", "implausible", "not_comparable"
]


class TrackedCommit(NamedTuple):
    commit: Commit
    tracking: Tracking

    @property
    def url(self) -> str:
        return self.tracking.commit_url(self.commit.sha)


class ProjectCommit(Shape):
    sha: Annotated[str, Read("commit.sha")]
    branch: Annotated[str, Read("commit.branch")]
    committedAt: Annotated[Instant, Read("commit.committed_at")]
    url: Text = Field(description="In the project's repository.")


class SeriesStep(Shape):
    previousCommit: Annotated[str, Read("previous.sha")]
    commit: Annotated[str, Read("commit.sha")]
    before: float
    after: float
    verdict: Annotated[
        Literal["slower", "faster"], Read(lambda step: SLOWER if step.is_worse else FASTER)
    ]
    lasting: bool = Field(description="Whether the next commit's result agreed.")
    drift: Annotated[bool, Read("is_drift")] = Field(
        description="Whether it built up over the commits between the two."
    )
    stands: bool = Field(description="False once the series has been back near `before`.")
    accepted: Annotated[str | None, Read("acceptance.note")] = Field(
        description="The note with which its maintainers accepted it."
    )


SERIES = [
    Column("operation", str, "series.operation_name"),
    Column("implementation", str, "series.implementation"),
    Column("workload", str, "series.workload.summary"),
    Column("hardware", str, "series.environment.hardware.name"),
    Column("commit", str, "series.last_commit.sha", description="The newest that measured it."),
    Column("before", float | None, "latest.before", description="Its result before that commit."),
    Column("after", float | None, "latest.after"),
    Column("unit", str, "series.unit"),
    Column("verdict", Verdict, "latest.verdict"),
    Column("url", str, page_of_row("series")),
    json_only("key", str, "series.key"),
    json_only("environment", str, "series.environment.digest", description="Its digest."),
    json_only(
        "recent", list[float], "series.recent", description="The latest values, oldest first."
    ),
    json_only(
        "dropped",
        bool,
        "series.is_dropped",
        description="Whether it is no longer measured, and so does not rank.",
    ),
    json_only("self_published", bool, lambda row: True),
    json_only(
        "steps",
        list[SeriesStep],
        lambda row: [row.step] if row.step else [],
        description="In a list, only the latest open regression, or else the latest recent step.",
    ),
]
SeriesRow: Any = shape_of("SeriesRow", SERIES)


class SeriesFilters(Filters):
    branch: str = Field(default="", description="Default: the project's default branch.")
    q: str = Field(default="", description="Keeps the series that have all its words.")

    def branch_in(self, tracking: Tracking) -> str:
        return self.branch or tracking.default_branch

    def table(self, project: Project, tracking: Tracking) -> Table:
        words = self.q[: settings.LIMITS.query_characters]
        return Table(
            f"{project.slug} history",
            SERIES,
            overview.series_on(project, self.branch_in(tracking), words),
            overview.STEPS_FIRST,
            filters=self,
            caveats=[UNREVIEWED],
            complete=overview.series_rows,
        )


class _Result(NamedTuple):
    measured: Measured
    commit: TrackedCommit
    series: Series


RESULTS = [
    Column("commit", str, "measured.commit.sha", key="commit.sha"),
    Column("committed_at", Instant, "measured.commit.committed_at", key="commit.committedAt"),
    Column("value", float | None, "measured.value", description="Null if it did not pass."),
    Column("unit", str, "series.unit"),
    Column("url", str, lambda row: Address(row.measured.url)),
    json_only("commit", ProjectCommit),
    json_only("digest", str, "measured.digest", description="Of its run."),
    json_only(
        "series",
        str,
        "series.key",
        description="Another's key, across a change of environment or protocol.",
    ),
]
SeriesResult: Any = shape_of("SeriesResult", RESULTS)


class TimelineFilters(Filters):
    until: str = Field(default="", description="The newest commit to show.")

    def timeline(self, project: Project, series: Series) -> Timeline:
        last = overview.find_commit(project, self.until) if self.until else None
        return timeline_of(series, last)

    def table(self, timeline: Timeline, tracking: Tracking) -> Table:
        """Newest first."""
        rows = [
            _Result(measured, TrackedCommit(measured.commit, tracking), course.series)
            for course in reversed(timeline.courses)
            for measured in reversed(course.results)
        ]
        return Table(timeline.series.title, RESULTS, rows, filters=self, caveats=[UNREVIEWED])


class _Reported(NamedTuple):
    change: Change
    moved_together: bool


_CHANGE = [
    *through("case", [Column("operation"), Column("implementation")]),
    *through("case", [Column("workload"), Column("hardware")]),
    Column("before", float | None),
    Column("after", float | None),
    Column("unit"),
    Column("verdict", Verdict),
    Column("note", Text, key="differs", description="Why it is not comparable."),
    json_only(
        "percent", float | None, description="The larger over the smaller; above 0 if worse."
    ),
    json_only("repetitions", int, lambda change: len(change.case.values)),
    json_only(
        "short_history",
        bool,
        "is_short",
        description="Whether a threshold stood in for the series' noise.",
    ),
    json_only(
        "baseline_commit", Text, "baseline.sha", description="The commit that measured `before`."
    ),
    json_only(
        "renamed_from",
        Text,
        "former.title",
        description="The case that measured `before`, if another.",
    ),
    json_only("url", Text, page_of_row("case.series")),
]
CHANGES = [
    *through("change", _CHANGE),
    json_only("moved_together", bool, description="Whether a note tells it as part of one event."),
]
ReportCase: Any = shape_of("ReportCase", CHANGES)


def report_table(report: Report, name: str = "") -> Table:
    rows = [_Reported(change, change in report.told_together) for change in report.changes]
    return Table(name, CHANGES, rows)
