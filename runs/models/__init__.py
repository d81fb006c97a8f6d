from runs.models.artifact import Artifact, RunArtifact
from runs.models.audit import AuditEvent
from runs.models.editorial import Naming, SlugRedirect
from runs.models.group import ComparisonGroup, Record, Standing
from runs.models.implementation import Implementation, Project
from runs.models.imports import Import
from runs.models.manifest import Manifest, load_manifests
from runs.models.merge import ProjectMerge
from runs.models.operation import Operation, OperationAlias, OperationTag, Workload
from runs.models.run import Run, RunAlias
from runs.models.setup import Environment, Hardware, Protocol
from runs.models.site_state import SiteState
from runs.models.source import Source

__all__ = [
    "Artifact",
    "AuditEvent",
    "ComparisonGroup",
    "Environment",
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
    "Run",
    "RunAlias",
    "RunArtifact",
    "SiteState",
    "SlugRedirect",
    "Source",
    "Standing",
    "Workload",
    "load_manifests",
]
