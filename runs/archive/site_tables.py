"""Our own tables. Each is declared once, for both writing an export and restoring one.

A new table states `since=N`, and a new column is `added={"name": N}`, where N is one more than the
last release's version.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, Value, When

from runs.archive.fingerprints import exported_fingerprints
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
from runs.models.run_queryset import in_state, is_public
from runs.policy.states import CORRECTIONS

LOOSE, END = "site_manifests", "site_end"
ORPHANED = "Superseded by a run that was later withdrawn."


def _redirects(model: Any, column: str, targets: Callable[[], QuerySet[Any]]) -> SiteTable:
    def rows() -> QuerySet[Any]:
        return public_redirects().filter(
            kind=model._meta.model_name, target_id__in=targets().values("id")
        )

    links = {"target_id": (model, column)}
    return SiteTable(
        SlugRedirect, rows, "kind slug", links=links, replaces=SlugRedirect.objects.all
    )


def _of_public_runs(model: Any) -> Callable[[], QuerySet[Any]]:
    return lambda: model.objects.filter(is_public("run__"), run__isnull=False)


def _when_hidden(column: str, through: str = "") -> Case:
    """A column of whichever correction hides the run: its `column` or its `reason_column`."""
    hiding = (state for state in CORRECTIONS if state.hides)
    return Case(*(When(in_state(s, through), then=through + getattr(s, column)) for s in hiding))


# A run that a correction hides is exported as a tombstone instead.
_CORRECTION_COLUMNS = {
    column: state.exported_since
    for state in CORRECTIONS
    for column in (state.column, state.reason_column)
    if column and not state.hides
}
_RUN = {"run_id": (Run, "manifest_id")}
_PROJECT = {"project_id": (Project, "slug")}
_SERIES = {"series_id": (Series, "id")}
_SNAPSHOT = {"snapshot_id": (Snapshot, "digest")}
_ORPHANED = ~is_public("superseded_by__") & Q(retracted_at=None)
# A successor that was withdrawn is not exported, yet this run must stay unranked.
_ORPHAN_MASKS = {
    "superseded_by_id": Case(When(is_public("superseded_by__"), then="superseded_by")),
    "retracted_at": Case(
        When(_ORPHANED, then=_when_hidden("column", "superseded_by__")),
        default="retracted_at",
    ),
    "retraction_reason": Case(
        When(_ORPHANED, then=Value(ORPHANED)),
        default="retraction_reason",
        output_field=TextField(),
    ),
}
_PUBLIC_SOURCE = Case(When(source__in=Source.objects.public(), then="source"))
_PUBLIC_DESCRIBER = Case(When(described_by__in=Project.objects.public(), then="described_by"))
_ACTOR = Case(
    When(actor__in=[AuditEvent.SOURCE, AuditEvent.RUNNER, AuditEvent.MAINTAINERS], then="actor"),
    default=Value(AuditEvent.CURATOR),
)


def _corrections(model: Any, **versions: Any) -> SiteTable:
    link, other = model.link, f"other_{model.link}"
    events = AuditEvent.objects.filter(Q((f"{link}__isnull", False)))
    return SiteTable(
        AuditEvent,
        lambda: events.filter(is_public(f"{link}__")),
        "at actor action subject reason",
        links={f"{name}_id": (model, "manifest_id") for name in (link, other)},
        masks={"actor": _ACTOR, f"{other}_id": Case(When(is_public(f"{other}__"), then=other))},
        replaces=events.all,
        **versions,
    )


def _withdrawals(model: Any, origin: str = "", **versions: Any) -> SiteTable:
    masks = {
        "digest": F("manifest_id"),
        "withdrawn_at": _when_hidden("column"),
        "withdrawal_reason": _when_hidden("reason_column"),
    }
    columns = f"digest {origin} withdrawn_at withdrawal_reason"
    return SiteTable(
        Tombstone,
        model.objects.hidden,
        columns,
        masks=masks,
        computed={"fingerprint": partial(exported_fingerprints, model)},
        added={"fingerprint": 3},
        **versions,
    )


def _unless_withdrawn(column: str, **citing: OuterRef) -> Case:
    gone = Exists(CitedRun.objects.withdrawn().filter(**citing))
    return Case(When(gone, then=Value("")), default=column, output_field=TextField())


# A snapshot's text holds its title, which goes with the last of its rows.
_TITLED = Case(
    When(Exists(CitedRun.objects.in_kept_rows().filter(snapshot=OuterRef("id"))), then="text"),
    default=Value(""),
    output_field=TextField(),
)


def _runs_with_state() -> QuerySet[Run]:
    return Run.objects.public().filter(Q(has_history=True) | ~Q(origin="") | ~Q(suspicious=""))


def _of_public_projects(model: Any) -> Callable[[], QuerySet[Any]]:
    return lambda: model.objects.filter(project__in=Project.objects.public())


def _public_runners() -> QuerySet[Runner]:
    """A runner on a hidden device would name it. One whose rerun is public does so already."""
    has_public_rerun = Q(id__in=_of_public_runs(Rerun)().values("runner"))
    return Runner.objects.filter(Q(hardware__in=Hardware.objects.public()) | has_public_rerun)


def _hardware_without_environment() -> QuerySet[Hardware]:
    has_runner = Q(id__in=_public_runners().values("hardware"))
    devices = Hardware.objects.filter(Q(environments=None) | has_runner).distinct()
    return devices.exclude(id__in=Environment.objects.public().values("hardware"))


def _public_series() -> QuerySet[Series]:
    """With those whose public results another holds."""
    points = _of_public_runs(Point)()
    joined = Q(id__in=points.filter(former__isnull=False).values("former"))
    return Series.objects.filter(Exists(points.filter(series=OuterRef("id"))) | joined)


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
        masks={"described_by_id": _PUBLIC_DESCRIBER},
        added={"bytes_expression": 2, "flops_expression": 2, "described_by_id": 3},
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
    "site_run_ids": SiteTable(
        RunAlias, _of_public_runs(RunAlias), "id", links=_RUN, replaces=RunAlias.objects.all
    ),
    "site_run_states": SiteTable(
        Run,
        _runs_with_state,
        "origin completeness suspicious has_history retracted_by_source",
        "manifest_id",
        added=_CORRECTION_COLUMNS,
        links={"superseded_by_id": (Run, "manifest_id")},
        masks=_ORPHAN_MASKS,
    ),
    "site_corrections": _corrections(Run, added={"other_run_id": 2}),
    "site_flags": SiteTable(
        Flag,
        lambda: _of_public_runs(Flag)().exclude(state=Flag.State.OPEN),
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
        _hardware_without_environment,
        "slug name vendor architecture",
        since=2,
    ),
    "site_runners": SiteTable(
        Runner,
        _public_runners,
        "id operator host registered_at revoked_at revocation_reason",
        links={"hardware_id": (Hardware, "slug")},
    ),
    "site_reruns": SiteTable(
        Rerun,
        _of_public_runs(Rerun),
        "at fingerprint machine samples failure mismatches match_reason outcome settlement",
        links=_RUN | {"runner_id": (Runner, "id")},
        added={"lacks_result": 2, "failure_confirmation": 2},
    ),
    "site_rerun_queue": SiteTable(
        RerunRequest, _of_public_runs(RerunRequest), "requested_at", links=_RUN
    ),
    "site_tracking": SiteTable(
        Tracking,
        _of_public_projects(Tracking),
        "default_branch repository least_change",
        links=_PROJECT | {"source_id": (Source, "slug")},
        masks={"source_id": _PUBLIC_SOURCE},
        since=2,
        replaces=Tracking.objects.all,
    ),
    "site_least_changes": SiteTable(
        LeastChange,
        lambda: _of_public_projects(LeastChange)().exclude(
            operation__in=Operation.objects.hidden()
        ),
        "percent",
        links=_PROJECT | {"operation_id": (Operation, "manifest_id")},
        since=2,
    ),
    "site_commits": SiteTable(
        Commit, Commit.objects.public, "id branch sha committed_at", links=_PROJECT, since=2
    ),
    "site_series": SiteTable(
        Series,
        _public_series,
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
        _of_public_runs(Point),
        "committed_at",
        links=_RUN | _SERIES | {"commit_id": (Commit, "id"), "former_id": (Series, "id")},
        since=2,
        added={"upload": 3, "later_uploads": 3, "former_id": 3},
    ),
    "site_renames": SiteTable(
        Rename,
        lambda: Rename.objects.filter(former__in=_public_series(), series__in=_public_series()),
        "is_confirmed",
        links=_SERIES | {"former_id": (Series, "id")},
        since=3,
    ),
    "site_acceptances": SiteTable(
        Acceptance,
        lambda: Acceptance.objects.filter(
            series__in=_public_series(),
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
    "site_withdrawals": _withdrawals(Run, "origin"),
    "site_serving_run_ids": SiteTable(
        ServingRunAlias,
        _of_public_runs(ServingRunAlias),
        "id",
        links={"run_id": (ServingRun, "manifest_id")},
        replaces=ServingRunAlias.objects.all,
        since=2,
    ),
    "site_serving_states": SiteTable(
        ServingRun,
        lambda: ServingRun.objects.public().filter(id__in=AuditEvent.objects.values("serving_run")),
        "retracted_by_source",
        "manifest_id",
        added=_CORRECTION_COLUMNS,
        links={"superseded_by_id": (ServingRun, "manifest_id")},
        masks=_ORPHAN_MASKS,
        since=2,
    ),
    "site_serving_corrections": _corrections(ServingRun, since=2),
    "site_serving_withdrawals": _withdrawals(ServingRun, since=2),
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
        masks={"origin": _unless_withdrawn("origin", snapshot=OuterRef("id")), "text": _TITLED},
        since=2,
    ),
    "site_snapshot_rows": SiteTable(
        SnapshotRow,
        SnapshotRow.objects.all,
        "position text",
        links=_SNAPSHOT,
        masks={
            "text": _unless_withdrawn(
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
