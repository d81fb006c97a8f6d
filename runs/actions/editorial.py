"""A curator's edits to names, slugs, labels and what is shown. None of them touches a digest."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import QuerySet

from runs.actions.privacy import why_log_is_private
from runs.actions.publish.naming import change_slug
from runs.actions.writing import Refused, audit, required, writing
from runs.db.bulk import pages
from runs.derived import refresh
from runs.manifests.credentials import find_credential
from runs.models import Artifact, Implementation, Naming, Operation, Project, SlugRedirect, Source
from runs.models.audit import Action, AuditEvent
from runs.policy.names import slugify

Editable = Operation | Project | Implementation | Source
# A source keeps its slug, since manifests name it.
EDITABLE: dict[type[Editable], tuple[str, ...]] = {
    Operation: ("name", "slug", "tags", "aliases"),
    Project: ("name", "slug"),
    Implementation: ("name", "slug"),
    Source: ("name", "url", "license", "terms", "attribution"),
}
LABELS = {"tags": "tag", "aliases": "alias"}
_NAMED_FILES = 5


def current_value(row: Editable, field: str) -> Any:
    if field in LABELS:
        return sorted(getattr(row, field).values_list(LABELS[field], flat=True))
    return getattr(row, field)


def check_slug(row: Editable, slug: str) -> None:
    """Refuses one that is malformed, or that leads to something else now or once did."""
    if slug != slugify(slug):
        raise Refused(f"A slug has lower-case letters, digits and hyphens: try {slugify(slug)}.")
    rows: QuerySet[Any] = type(row).objects.all()
    same = rows.filter(project=row.project_id) if isinstance(row, Implementation) else None
    others = rows.exclude(id__in=[row.id] if same is None else same.values("id"))
    redirects = SlugRedirect.objects.filter(kind=row._meta.model_name, slug=slug)
    holder = (
        others.filter(slug=slug).first()
        or others.filter(id__in=redirects.values("target_id")).first()
    )
    if holder:
        raise Refused(f"That slug already leads to {holder}.")


def start_project(name: str, slug: str, *, actor: str, reason: str = "") -> Project:
    """A curator has seen its name, so no import replaces that."""
    with writing():
        project = Project(name=name, slug=slug, naming=Naming.CURATED)
        check_slug(project, slug)
        project.save()
        audit(actor=actor, action=Action.PROJECT_STARTED, subject=slug, reason=reason)
    return project


def edit(row: Editable, values: Mapping[str, Any], *, actor: str, reason: str) -> bool:
    """`values` are by the names in EDITABLE. Returns whether anything changed."""
    reason = required(reason)
    with writing():
        row.refresh_from_db()
        changes = []
        for field in (name for name in EDITABLE[type(row)] if name in values):
            old = current_value(row, field)
            new = sorted(set(values[field])) if field in LABELS else values[field]
            if new != old:
                _set(row, field, new)
                changes.append(f"{field} from {old!r} to {new!r}")
        if changes:
            row.naming = Naming.CURATED
            if isinstance(row, Operation):
                row.described_by = None
            row.save()
            if isinstance(row, Operation):
                refresh(Operation.objects.filter(id=row.id))
            if isinstance(row, Implementation):
                # Boards tell systems apart by their names.
                refresh(row.runs.all())
            subject = f"{row._meta.verbose_name} {row.slug}: {'; '.join(changes)}"
            audit(actor=actor, action=Action.EDITED, subject=subject, reason=reason)
    return bool(changes)


def _set(row: Editable, field: str, value: Any) -> None:
    if field in LABELS:
        labels = getattr(row, field)
        labels.all().delete()
        for label in value:
            labels.create(**{LABELS[field]: label})
    elif field == "slug":
        check_slug(row, value)
        SlugRedirect.objects.filter(kind=row._meta.model_name, slug=value).delete()
        if isinstance(row, Implementation):
            revisions = Implementation.objects.filter(slug=row.slug, project=row.project_id)
            revisions.update(slug=value, naming=Naming.CURATED)
        change_slug(row, value)
    else:
        setattr(row, field, value)


def _with_content(artifacts: QuerySet[Artifact]) -> Iterator[Artifact]:
    """A few at a time, since each may be large."""
    for page in pages(artifacts.filter(has_content=True).defer(None), size=20):
        yield from page


def release_artifacts(artifacts: QuerySet[Artifact], *, actor: str, reason: str) -> int | str:
    """Never a file with a credential. A log that looks private must be released by itself."""
    is_bulk = artifacts.count() > 1
    releasable, kept = [], []
    for file in _with_content(artifacts.filter(released=False)):
        found = find_credential(file.content)
        if found:
            kept.append(f"{file} ({file.hex[:12]}) holds what looks like {found.what}")
        elif is_bulk and file.kind == "log" and why_log_is_private(file.content):
            kept.append(f"{file} ({file.hex[:12]}) looks private, so read it and release it alone")
        else:
            releasable.append(file.digest)
    not_released = f"Kept private: {len(kept):,}. {'; '.join(kept[:_NAMED_FILES])}."
    if kept and not releasable:
        raise Refused(not_released)
    count = _set_released(Artifact.objects.filter(digest__among=releasable), True, actor, reason)
    return f"Artifacts released: {count:,}. {not_released}" if kept else count


def hide_credentials() -> None:
    """For files that were released before today's patterns: on an upgrade, and in a restore."""
    released = _with_content(Artifact.objects.filter(released=True))
    digests = [file.digest for file in released if find_credential(file.content)]
    if digests:
        files = Artifact.objects.filter(digest__among=digests)
        hide_artifacts(
            files, actor=AuditEvent.SITE, reason="It holds what looks like a credential."
        )


def hide_artifacts(artifacts: QuerySet[Artifact], *, actor: str, reason: str) -> int:
    return _set_released(artifacts, False, actor, reason)


def _set_released(artifacts: QuerySet[Artifact], released: bool, actor: str, reason: str) -> int:
    reason = required(reason)
    action = Action.ARTIFACT_RELEASED if released else Action.ARTIFACT_HIDDEN
    with writing():
        changing = artifacts.filter(has_content=True).exclude(released=released)
        digests = list(changing.values_list("digest", flat=True))
        for digest in digests:
            Artifact.objects.filter(digest=digest).update(released=released)
            audit(actor=actor, action=action, subject=digest, reason=reason)
        refresh(Implementation.objects.filter(source_digest__among=digests))
    return len(digests)
