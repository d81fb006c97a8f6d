from typing import Any

from runs.db import among  # noqa: F401 (registers the lookup)
from runs.models.advisory import Advisory, Exposure
from runs.models.artifact import Artifact, ProblemText, RunArtifact
from runs.models.audit import AuditEvent
from runs.models.board import Board, BoardRow
from runs.models.editorial import Naming, SlugRedirect
from runs.models.export import Export
from runs.models.flag import Flag
from runs.models.group import ComparisonGroup, Record, Standing
from runs.models.history import Commit, Point, Rename, Series
from runs.models.implementation import Implementation, Project
from runs.models.imports import Import
from runs.models.maintainer import Maintainer, ProjectToken
from runs.models.manifest import Manifest, load_manifests
from runs.models.merge import ProjectMerge
from runs.models.operation import Operation, OperationAlias, OperationTag, Workload
from runs.models.replacement import Replacement, ServingReplacement
from runs.models.rerun import Rerun, RerunRequest, Runner
from runs.models.run import Run, RunAlias
from runs.models.sent_form import SentForm
from runs.models.serving import (
    ServedModel,
    ServingConfiguration,
    ServingGroup,
    ServingRun,
    ServingRunAlias,
    ServingStack,
    ServingWorkload,
)
from runs.models.setup import Environment, Hardware, Protocol
from runs.models.site_state import SiteState
from runs.models.snapshot import CitedRun, Snapshot, SnapshotRow
from runs.models.source import Source
from runs.models.steps import Acceptance, Step
from runs.models.summaries import Coverage, Win, WinCount
from runs.models.tombstone import Tombstone
from runs.models.tracking import LeastChange, Tracking, Webhook

AnyRun = Run | ServingRun
RUN_MODELS: tuple[Any, ...] = (Run, ServingRun)

__all__ = [
    "RUN_MODELS",
    "Acceptance",
    "Advisory",
    "AnyRun",
    "Artifact",
    "AuditEvent",
    "Board",
    "BoardRow",
    "CitedRun",
    "Commit",
    "ComparisonGroup",
    "Coverage",
    "Environment",
    "Export",
    "Exposure",
    "Flag",
    "Hardware",
    "Implementation",
    "Import",
    "LeastChange",
    "Maintainer",
    "Manifest",
    "Naming",
    "Operation",
    "OperationAlias",
    "OperationTag",
    "Point",
    "ProblemText",
    "Project",
    "ProjectMerge",
    "ProjectToken",
    "Protocol",
    "Record",
    "Rename",
    "Replacement",
    "Rerun",
    "RerunRequest",
    "Run",
    "RunAlias",
    "RunArtifact",
    "Runner",
    "SentForm",
    "Series",
    "ServedModel",
    "ServingConfiguration",
    "ServingGroup",
    "ServingReplacement",
    "ServingRun",
    "ServingRunAlias",
    "ServingStack",
    "ServingWorkload",
    "SiteState",
    "SlugRedirect",
    "Snapshot",
    "SnapshotRow",
    "Source",
    "Standing",
    "Step",
    "Tombstone",
    "Tracking",
    "Webhook",
    "Win",
    "WinCount",
    "Workload",
    "load_manifests",
]
