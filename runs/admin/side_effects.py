"""What an action may change with no audit event of its own. Confirmations list these too."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q
from django.utils.text import capfirst

from runs.admin.changes import watch
from runs.manifests.canonical import hex_of
from runs.models import (
    Artifact,
    CitedRun,
    Environment,
    Export,
    Flag,
    Hardware,
    Implementation,
    Operation,
    OperationTag,
    ProblemText,
    Project,
    ProjectToken,
    Protocol,
    RerunRequest,
    Run,
    RunArtifact,
    Source,
    Webhook,
    Workload,
)
from runs.models.serving import PART_MODELS

_KNOWN_BY_SLUG: tuple[Any, ...] = (Project, Operation, Hardware, Source)
_KNOWN_BY_DIGEST: tuple[Any, ...] = (
    Implementation,
    Workload,
    Protocol,
    Environment,
    *PART_MODELS.values(),
)


def _hidden() -> Iterator[str]:
    """What only withdrawn runs name, found from those few runs."""
    for model in _KNOWN_BY_SLUG:
        for row in model.objects.hidden():
            yield f"{capfirst(model._meta.verbose_name)} {row} ({row.slug})"
    for model in _KNOWN_BY_DIGEST:
        for row in model.objects.hidden():
            yield f"{capfirst(model._meta.verbose_name)} {row} ({row.hex[:8]})"
    logs = RunArtifact.objects.filter(run__in=Run.objects.hidden()).values("digest")
    code = Implementation.objects.hidden().values("source_digest")
    texts = ProblemText.objects.filter(operation__in=Operation.objects.hidden()).values("artifact")
    named = Q(digest__in=logs) | Q(digest__in=code) | Q(digest__in=texts)
    public = Artifact.objects.public().filter(named)
    for file in Artifact.objects.filter(named).exclude(pk__in=public.values("pk")).defer("content"):
        yield f"Artifact {file} ({file.hex[:8]})"


def _snapshots_with_gaps() -> Iterator[str]:
    citing = CitedRun.objects.withdrawn().values_list("snapshot__digest", "position")
    return (f"Snapshot {hex_of(digest)[:12]}, row {position + 1}" for digest, position in citing)


def _served_exports() -> Iterator[str]:
    """Only pinned ones. The current export is built again after every change."""
    return (str(export) for export in Export.objects.filter(pinned=True) if export.is_served())


def _flags_to_review() -> Iterator[str]:
    return (f"{flag.run}: {flag}" for flag in Flag.objects.awaiting_review().select_related("run"))


def _queued_reruns() -> Iterator[str]:
    return map(str, RerunRequest.objects.waiting().select_related("run"))


def _listed_from_tokens() -> Iterator[str]:
    """The names and tags that no curator has written, where they count."""
    operations = Operation.objects.filter(described_by__isnull=False, is_listed=True)
    yield from (f"Operation {operation} ({operation.slug})" for operation in operations)
    tags = OperationTag.objects.listed().filter(operation__in=operations)
    yield from (f"Tag {tag} of {slug}" for tag, slug in tags.values_list("tag", "operation__slug"))


def _tokens() -> Iterator[str]:
    return map(str, ProjectToken.objects.select_related("project"))


def _webhooks() -> Iterator[str]:
    return iter(Webhook.objects.exclude(webhook_url="").values_list("project__slug", flat=True))


watch(_hidden, leaving="Public again", joining="Hidden too, since only withdrawn runs name them")
watch(
    _listed_from_tokens,
    leaving="Projects' names and tags that leave the shared pages",
    joining="Projects' names and tags that join the shared pages",
)
watch(_snapshots_with_gaps, leaving="Frozen rows that come back", joining="Frozen rows hidden")
watch(_served_exports, leaving="Pinned exports taken down", joining="Pinned exports served again")
watch(_flags_to_review, leaving="Flags that leave the queue", joining="Flags that join the queue")
watch(_queued_reruns, leaving="Reruns no longer asked for", joining="Reruns asked for")
watch(_tokens, leaving="Tokens that stop working", joining="New tokens")
watch(_webhooks, leaving="Webhooks erased", joining="New webhooks")
