"""Our own tables. Each is declared once, for both writing an export and restoring one.

A new table states `since=N`, and a new column is `added={"name": N}`, where N is one more than the
last release's version.
"""

from collections.abc import Callable
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Value

from runs.archive.public_rows import (
    PUBLIC_DESCRIBER,
    PUBLIC_SOURCE,
    SNAPSHOT_TEXT,
    hardware_without_environment,
    of_public_projects,
    of_public_runs,
    public_runners,
    public_series,
    unless_withdrawn,
)
from runs.archive.run_tables import history_table, ids_table, states_table, withdrawals_table
from runs.archive.table import SiteTable
from runs.models import (
    Acceptance,
    Advisory,
    Artifact,
    AuditEvent,
    CitedRun,
    Commit,
    ComparisonGroup,
    Environment,
    Flag,
    Hardware,
    Implementation,
    LeastChange,
    Operation,
    Point,
    ProblemText,
    Project,
    Protocol,
    Rename,
    Rerun,
    RerunRequest,
    Run,
    RunAlias,
    Runner,
    Series,
    ServingRun,
    ServingRunAlias,
    SlugRedirect,
    Snapshot,
    SnapshotRow,
    Source,
    Tombstone,
    Tracking,
    Workload,
)
from runs.models.merge import public_redirects
from runs.policy.states import CORRECTIONS

LOOSE, END = "site_manifests", "site_end"


def _redirects(model: Any, column: str, targets: Callable[[], QuerySet[Any]]) -> SiteTable:
    def rows() -> QuerySet[Any]:
        return public_redirects().filter(
            kind=model._meta.model_name, target_id__in=targets().values("id")
        )

    links = {"target_id": (model, column)}
    return SiteTable(
        SlugRedirect, rows, "kind slug", links=links, replaces=SlugRedirect.objects.all
    )


_RUN = {"run_id": (Run, "manifest_id")}
_PROJECT = {"project_id": (Project, "slug")}
_SERIES = {"series_id": (Series, "id")}
_SNAPSHOT = {"snapshot_id": (Snapshot, "digest")}

# In the order in which they are restored.
SITE_TABLES = {
    "site_sources": SiteTable(
        Source,
        Source.objects.public,
        "name naming kind url license terms attribution last_synced_at",
        "slug",
    ),
    "site_projects": SiteTable(
        Project, Project.objects.public, "name naming manifest_id", "slug", added={"is_listed": 3}
    ),
    "site_operations": SiteTable(
        Operation,
        Operation.objects.public,
        "name naming",
        "manifest_id",
        links={"described_by_id": (Project, "slug")},
        masks={"described_by_id": PUBLIC_DESCRIBER},
        added={
            "bytes_expression": 2,
            "flops_expression": 2,
            "described_by_id": 3,
            "join_key": 3,
            "is_apart": 3,
        },
    ),
    "site_implementations": SiteTable(
        Implementation, Implementation.objects.public, "name naming", "manifest_id"
    ),
    "site_project_redirects": _redirects(Project, "slug", Project.objects.public),
    "site_source_redirects": _redirects(Source, "slug", Source.objects.public),
    "site_operation_redirects": _redirects(Operation, "manifest_id", Operation.objects.public),
    "site_implementation_redirects": _redirects(
        Implementation, "manifest_id", Implementation.objects.public
    ),
    "site_bounds": SiteTable(
        Workload, lambda: Workload.objects.public().exclude(bounds=[]), "bounds", "manifest_id"
    ),
    "site_noise_bands": SiteTable(Protocol, Protocol.objects.public, "noise_band", "manifest_id"),
    "site_run_ids": ids_table(Run, RunAlias),
    "site_run_states": states_table(
        Run,
        Q(has_history=True) | ~Q(origin="") | ~Q(suspicious=""),
        "origin completeness suspicious has_history",
        compiled=3,
    ),
    "site_corrections": history_table(Run, added={"other_run_id": 2}),
    "site_flags": SiteTable(
        Flag,
        lambda: of_public_runs(Flag)().exclude(state=Flag.State.OPEN),
        "code message holds applies state reason decided_at",
        links=_RUN | {"group_id": (ComparisonGroup, "provisional_key")},
        replaces=Flag.objects.all,
    ),
    "site_advisories": SiteTable(
        Advisory,
        Advisory.objects.public,
        "id title description evidence_url harness harness_version observed_from observed_until "
        "published_at withdrawn_at withdrawal_reason",
        links={"operation_id": (Operation, "manifest_id")},
    ),
    # What no manifest names yet, but a runner has.
    "site_awaited_hardware": SiteTable(
        Hardware,
        hardware_without_environment,
        "slug name vendor architecture",
        since=2,
        unless_held="slug",
    ),
    "site_runners": SiteTable(
        Runner,
        public_runners,
        "id operator host registered_at revoked_at revocation_reason",
        links={"hardware_id": (Hardware, "slug")},
    ),
    "site_reruns": SiteTable(
        Rerun,
        of_public_runs(Rerun),
        "at fingerprint machine samples failure mismatches match_reason outcome settlement",
        links=_RUN | {"runner_id": (Runner, "id")},
        added={"lacks_result": 2, "failure_confirmation": 2},
    ),
    "site_rerun_queue": SiteTable(
        RerunRequest, of_public_runs(RerunRequest), "requested_at", links=_RUN
    ),
    "site_tracking": SiteTable(
        Tracking,
        of_public_projects(Tracking),
        "default_branch repository least_change",
        links=_PROJECT | {"source_id": (Source, "slug")},
        masks={"source_id": PUBLIC_SOURCE},
        since=2,
        replaces=Tracking.objects.all,
    ),
    "site_least_changes": SiteTable(
        LeastChange,
        lambda: of_public_projects(LeastChange)().exclude(operation__in=Operation.objects.hidden()),
        "percent",
        links=_PROJECT | {"operation_id": (Operation, "manifest_id")},
        since=2,
    ),
    "site_commits": SiteTable(
        Commit, Commit.objects.public, "id branch sha committed_at", links=_PROJECT, since=2
    ),
    "site_series": SiteTable(
        Series,
        public_series,
        "id branch key case_key implementation metric",
        links={
            **_PROJECT,
            "workload_id": (Workload, "manifest_id"),
            "protocol_id": (Protocol, "manifest_id"),
            "environment_id": (Environment, "manifest_id"),
        },
        since=2,
    ),
    "site_points": SiteTable(
        Point,
        of_public_runs(Point),
        "committed_at",
        links=_RUN | _SERIES | {"commit_id": (Commit, "id"), "former_id": (Series, "id")},
        since=2,
        added={"upload": 3, "later_uploads": 3, "former_id": 3},
    ),
    "site_renames": SiteTable(
        Rename,
        lambda: Rename.objects.filter(former__in=public_series(), series__in=public_series()),
        "is_confirmed",
        links=_SERIES | {"former_id": (Series, "id")},
        since=3,
    ),
    "site_acceptances": SiteTable(
        Acceptance,
        lambda: Acceptance.objects.filter(
            series__in=public_series(),
            previous__in=Commit.objects.public(),
            commit__in=Commit.objects.public(),
        ),
        "level note at",
        links=_SERIES | {"previous_id": (Commit, "id"), "commit_id": (Commit, "id")},
        since=3,
    ),
    "site_artifacts": SiteTable(
        Artifact,
        lambda: Artifact.objects.public().filter(released=True, has_content=True),
        "file_name has_content released content",
        "digest",
    ),
    "site_hidden_artifacts": SiteTable(
        Artifact,
        lambda: Artifact.objects.public().filter(
            Q(has_content=True) | Q(withheld=True), released=False
        ),
        "withheld",
        "digest",
        masks={"withheld": Value(True)},
    ),
    "site_problem_texts": SiteTable(
        ProblemText,
        ProblemText.objects.public,
        "",
        links={"operation_id": (Operation, "manifest_id"), "artifact_id": (Artifact, "digest")},
        since=3,
    ),
    "site_withdrawals": withdrawals_table(Run, "origin"),
    "site_serving_run_ids": ids_table(ServingRun, ServingRunAlias, since=2),
    "site_serving_states": states_table(
        ServingRun, Q(id__in=AuditEvent.objects.values("serving_run")), since=2
    ),
    "site_serving_corrections": history_table(ServingRun, since=2),
    "site_serving_withdrawals": withdrawals_table(ServingRun, since=2),
    "site_tombstones": SiteTable(
        Tombstone,
        Tombstone.objects.all,
        "digest origin withdrawn_at withdrawal_reason",
        added={"fingerprint": 3},
    ),
    "site_snapshots": SiteTable(
        Snapshot,
        Snapshot.objects.all,
        "digest text origin taken_at",
        masks={
            "origin": unless_withdrawn("origin", snapshot=OuterRef("id")),
            "text": SNAPSHOT_TEXT,
        },
        since=2,
    ),
    "site_snapshot_rows": SiteTable(
        SnapshotRow,
        SnapshotRow.objects.all,
        "position text",
        links=_SNAPSHOT,
        masks={
            "text": unless_withdrawn(
                "text", snapshot=OuterRef("snapshot"), position=OuterRef("position")
            )
        },
        since=2,
    ),
    "site_cited_runs": SiteTable(
        CitedRun, CitedRun.objects.all, "position digest", links=_SNAPSHOT, since=2
    ),
}


def newest_version() -> int:
    tables = (v for table in SITE_TABLES.values() for v in (table.since, *table.added.values()))
    return max(*tables, *(state.exported_since for state in CORRECTIONS))
