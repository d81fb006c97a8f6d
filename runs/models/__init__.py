from runs.models import among  # noqa: F401 (registers the lookup)
from runs.models.advisory import Advisory, Exposure
from runs.models.artifact import Artifact, RunArtifact
from runs.models.audit import AuditEvent
from runs.models.editorial import Naming, SlugRedirect
from runs.models.export import Export
from runs.models.flag import Flag
from runs.models.group import ComparisonGroup, Record, Standing
from runs.models.implementation import Implementation, Project
from runs.models.imports import Import
from runs.models.manifest import Manifest, load_manifests
from runs.models.merge import ProjectMerge
from runs.models.operation import Operation, OperationAlias, OperationTag, Workload
from runs.models.rerun import Rerun, RerunRequest, Runner
from runs.models.run import Run, RunAlias
from runs.models.setup import Environment, Hardware, Protocol
from runs.models.site_state import SiteState
from runs.models.source import Source
from runs.models.summaries import Coverage, Win
from runs.models.tombstone import Tombstone

__all__ = [
    "Advisory",
    "Artifact",
    "AuditEvent",
    "ComparisonGroup",
    "Coverage",
    "Environment",
    "Export",
    "Exposure",
    "Flag",
    "Hardware",
    "Implementation",
    "Import",
    "Manifest",
    "Naming",
    "Operation",
    "OperationAlias",
    "OperationTag",
    "Project",
    "ProjectMerge",
    "Protocol",
    "Record",
    "Rerun",
    "RerunRequest",
    "Run",
    "RunAlias",
    "RunArtifact",
    "Runner",
    "SiteState",
    "SlugRedirect",
    "Source",
    "Standing",
    "Tombstone",
    "Win",
    "Workload",
    "load_manifests",
]
