"""The tables of a group's page: its ranking, its unranked runs, and how its lead changed."""

from typing import Any, Literal

from pydantic import Field

from runs.models import ComparisonGroup, Run
from runs.policy.evidence import Level
from runs.policy.noise import Gap
from runs.queries import groups, records
from runs.tables.column import Column, flattened, json_only
from runs.tables.runs import RESULT, RUN, Evidence, RunBrief, RunGap, marks_of, run_table
from runs.tables.shape import Text, shape_of
from runs.tables.table import Filters, Table


def _gap_to_leader(run: Run) -> Gap | None:
    return run.gap_to(run.group.leader) if run.group.leader else None


def verdict_beside(best: Run | None, run: Run) -> str | None:
    gap = best.gap_to(run) if best and run != best else None
    if gap is None:
        return None
    return "too close to call" if gap.too_close else "a real gap"


RANKING = [
    *RUN,
    Column("metric", str, "group.metric_label", heading="Metric"),
    Column(
        "gap", Text, lambda run: verdict_beside(run.group.leader, run), heading="Gap to the best"
    ),
    json_only("gap_to_leader", RunGap | None, _gap_to_leader),
    # The columns of files that start with `source_` are the source's own figures.
    json_only("source_score", float | None, heading="Source’s score", kind="score"),
    json_only("source_place", int | None),
    # Files and JSON have `observed_at`.
    Column(
        "observed",
        str,
        lambda run: run.observed_at.date().isoformat(),
        key=None,
        in_files=False,
        heading="Observed",
        page="tight wide-only muted",
    ),
    Column("marks", Text, marks_of, heading="Marks"),
]
RankedRun: Any = shape_of("RankedRun", RANKING)


class RankingFilters(Filters):
    sort: Literal["rank", "-rank", "observed", "-observed", "source"] = "rank"
    q: str = Field(default="", max_length=200, description="A part of a name.")
    evidence: Evidence = Field(default="reported", description="The least evidence.")
    code: bool = Field(default=False, description="Only runs with public source code.")
    view: Literal["projects"] | None = Field(
        default=None, description="Only the best of each project."
    )

    def table(self, group: ComparisonGroup, by_source: groups.SourceOrder | None) -> Table:
        if self.sort == "source" and not by_source:
            self.ignore("sort", "this group's source has no order of its own")
        runs = groups.ranked_runs(
            group,
            self.sort,
            text=self.q,
            evidence=Level[self.evidence.upper()],
            code=self.code,
            best_of_projects=self.view == "projects",
        )

        def complete(shown: list[Any]) -> list[Any]:
            for run in shown:
                # All else is the same for every run of a group, and so is fetched once.
                run.group, run.hardware = group, group.hardware
                run.source_place = by_source.place_of(run) if by_source else None
            return shown

        return Table(
            f"group {group}",
            RANKING,
            runs.select_related("standing", "implementation", "project", "operation", "source"),
            groups.ORDERS[self.sort],
            filters=self,
            caveats=by_source.caveats if by_source else (),
            run="",
            complete=complete,
        )


def unranked_table(group: ComparisonGroup) -> Table:
    return run_table(f"group {group}", groups.unranked_runs(group).with_context())


LEAD_CHANGES = [
    json_only("run", RunBrief),
    *flattened("run", "run", RESULT),
    Column("record", bool, "is_record", key="isRecord"),
    json_only("gap", RunGap | None),
]
LeadChange: Any = shape_of("LeadChange", LEAD_CHANGES)


def lead_changes_table(group: ComparisonGroup) -> Table:
    steps, caveats = records.history(group), records.history_caveats(group)
    return Table(f"group {group} history", LEAD_CHANGES, steps, caveats=caveats, run="run")
