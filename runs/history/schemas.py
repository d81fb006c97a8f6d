from typing import Literal

from pydantic import Field

from runs.api.schemas.base import Instant, Label, Paged, Shape

Verdict = Literal[
    "slower", "faster", "unchanged", "new", "missing", "failed", "implausible", "not_comparable"
]


class ProjectCommit(Shape):
    sha: str
    branch: str
    committedAt: Instant
    url: str | None = Field(description="In the project's repository.")


class SeriesStep(Shape):
    previousCommit: str
    commit: str
    before: float
    after: float
    verdict: Literal["slower", "faster"]
    lasting: bool = Field(description="Whether the next commit's result agreed.")
    drift: bool = Field(description="Whether it built up over the commits between the two.")
    stands: bool = Field(description="False once the series has been back near `before`.")
    accepted: str | None = Field(description="The note with which its maintainers accepted it.")


class SeriesRow(Shape):
    key: str
    url: str
    operation: str
    implementation: str
    workload: str
    hardware: str
    environment: str = Field(description="Its digest.")
    unit: str
    commit: str = Field(description="The newest that measured it.")
    before: float | None = Field(description="Its result before that commit.")
    after: float | None
    verdict: Verdict
    recent: list[float] = Field(description="The latest commits' values, oldest first.")
    dropped: bool = Field(description="Whether it is no longer measured, and so does not rank.")
    selfPublished: bool
    steps: list[SeriesStep] = Field(
        description="In a list, only the latest open regression, or else the latest recent step."
    )


class ProjectHistory(Paged):
    project: Label
    branch: str
    branches: list[str]
    commits: list[ProjectCommit] = Field(description="The newest.")
    series: list[SeriesRow]


class SeriesResult(Shape):
    commit: ProjectCommit
    value: float | None = Field(description="Null if it did not pass.")
    digest: str = Field(description="Of its run.")
    series: str = Field(description="Another's key, across a change of environment or protocol.")


class SeriesDetail(SeriesRow):
    results: list[SeriesResult] = Field(description="Oldest first.")
    older: str | None = Field(description="Pass it as `until` for the results before these.")


class ReportCase(Shape):
    operation: str
    implementation: str
    workload: str
    hardware: str
    before: float | None
    after: float | None
    unit: str
    verdict: Verdict
    percent: float | None = Field(description="The larger over the smaller; above 0 if worse.")
    repetitions: int
    shortHistory: bool = Field(description="Whether a threshold stood in for the series' noise.")
    differs: str | None = Field(description="Why it is not comparable.")
    baselineCommit: str | None = Field(description="The commit that measured `before`.")
    renamedFrom: str | None = Field(description="The case that measured `before`, if another.")
    movedTogether: bool = Field(description="Whether a note tells it as part of one event.")
    url: str | None


class CommitReport(Shape):
    summary: str
    verdict: Literal["passed", "slower", "failed", "not_comparable", "missing"]
    notes: list[str]
    cases: list[ReportCase] = Field(description="Worst first.")
