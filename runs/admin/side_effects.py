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
    Export,
    Flag,
    Implementation,
    Project,
    ProjectToken,
    RerunRequest,
    Run,
    RunArtifact,
    ServingRun,
    Webhook,
)
from runs.models.serving import PART_MODELS


def _hidden() -> Iterator[str]:
    """What only withdrawn runs name, found from those few runs."""
    code = Implementation.objects.hidden()
    logs = RunArtifact.objects.filter(run__in=Run.objects.hidden())
    files = Q(digest__in=logs.values("digest")) | Q(digest__in=code.values("source_digest"))
    named: dict[Any, Q] = {
        Implementation: Q(id__in=code),
        Project: Q(id__in=code.values("project")),
        Artifact: files,
    }
    for part in PART_MODELS.values():
        named[part] = Q(id__in=ServingRun.objects.hidden().values(part.path_from_run))
    for model, by_withdrawn in named.items():
        public = model.objects.public().filter(by_withdrawn)
        rows = model.objects.filter(by_withdrawn).exclude(pk__in=public.values("pk"))
        for row in rows.defer("content") if model is Artifact else rows:
            known_as = row.slug if model is Project else row.hex[:8]
            yield f"{capfirst(model._meta.verbose_name)} {row} ({known_as})"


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


def _tokens() -> Iterator[str]:
    return map(str, ProjectToken.objects.select_related("project"))


def _webhooks() -> Iterator[str]:
    return iter(Webhook.objects.exclude(webhook_url="").values_list("project__slug", flat=True))


watch(_hidden, leaving="Public again", joining="Hidden too, since only withdrawn runs name them")
watch(_snapshots_with_gaps, leaving="Frozen rows that come back", joining="Frozen rows hidden")
watch(_served_exports, leaving="Pinned exports taken down", joining="Pinned exports served again")
watch(_flags_to_review, leaving="Flags that leave the queue", joining="Flags that join the queue")
watch(_queued_reruns, leaving="Reruns no longer asked for", joining="Reruns asked for")
watch(_tokens, leaving="Tokens that stop working", joining="New tokens")
watch(_webhooks, leaving="Webhooks erased", joining="New webhooks")
