"""Maintainers, their tokens and their settings."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.publish.naming import ensure_projects
from runs.actions.writing import Refused, audit, writing
from runs.derived import refresh
from runs.models import LeastChange, Maintainer, Operation, Project, ProjectToken, Tracking
from runs.models.audit import Action
from runs.models.rerun import token_hash
from runs.policy.names import slugify

MOST_TOKENS = 20
MOST_CLAIMS = 10


def project_called(slug: str) -> Project:
    """Makes it if it is new."""
    if slug != slugify(slug):
        raise Refused(f"A slug has lower-case letters, digits and hyphens, like {slugify(slug)}.")
    with writing():
        return Project.objects.get(id=ensure_projects({slug: slug})[slug])


def claim(project: Project, account: Any, statement: str) -> Maintainer:
    """Claiming again rewrites the statement."""
    with writing():
        waiting = Maintainer.objects.filter(account=account, approved_at=None)
        if waiting.exclude(project=project).count() >= MOST_CLAIMS:
            raise Refused(f"An account may have {MOST_CLAIMS} claims waiting.")
        return Maintainer.objects.update_or_create(
            project=project, account=account, defaults={"statement": statement}
        )[0]


def appoint(project: Project, account: Any, *, actor: str, reason: str = "") -> Maintainer:
    """Also approves the account's claim, if it has one."""
    with writing():
        maintainer, _ = Maintainer.objects.get_or_create(project=project, account=account)
        if not maintainer.approved_at:
            maintainer.approved_at = timezone.now()
            maintainer.save()
            Tracking.objects.get_or_create(project=project)
            audit(
                actor=actor, action=Action.MAINTAINER_APPOINTED, subject=maintainer, reason=reason
            )
    return maintainer


def remove(maintainers: QuerySet[Maintainer], *, actor: str, reason: str = "") -> int:
    """Declines claims too. The tokens that a maintainer made stop working."""
    return _delete(maintainers, Action.MAINTAINER_REMOVED, actor, reason)


def _delete(rows: QuerySet[Any], action: Action, actor: str, reason: str) -> int:
    with writing():
        deleted = list(rows)
        for row in deleted:
            audit(actor=actor, action=action, subject=row, reason=reason)
            row.delete()
    return len(deleted)


def issue_token(project: Project, name: str, *, actor: str, by: Maintainer | None = None) -> str:
    """The secret, which is not kept and so cannot be shown again."""
    secret = f"kip_{secrets.token_urlsafe(32)}"
    with writing():
        if by and project.tokens.count() >= MOST_TOKENS:
            raise Refused(f"A project may have {MOST_TOKENS} tokens. Revoke one first.")
        if by and project.tokens.filter(name=name).exists():
            raise Refused("The project has a token of this name. Revoke it, or choose another.")
        Tracking.objects.get_or_create(project=project)
        token = project.tokens.create(name=name, maintainer=by, secret_hash=token_hash(secret))
        audit(actor=actor, action=Action.PROJECT_TOKEN_ISSUED, subject=token)
    return secret


def revoke_tokens(tokens: QuerySet[ProjectToken], *, actor: str, reason: str = "") -> int:
    return _delete(tokens, Action.PROJECT_TOKEN_REVOKED, actor, reason)


def change_settings(project: Project, values: Mapping[str, Any], *, actor: str) -> None:
    """`values` are columns of its Tracking."""
    with writing():
        tracking = Tracking.objects.filter(project=project)
        stored = tracking.values(*values).get()
        if changed := {name: value for name, value in values.items() if stored[name] != value}:
            tracking.update(
                **changed, **{"webhook_outcome": ""} if "webhook_url" in changed else {}
            )
            _settled(project, actor, ", ".join(changed).replace("_", " "))


def set_least_change(
    project: Project, operation: Operation, percent: float | None, *, actor: str
) -> None:
    """With None, the project's own applies again."""
    with writing():
        LeastChange.objects.filter(project=project, operation=operation).delete()
        if percent is not None:
            LeastChange.objects.create(project=project, operation=operation, percent=percent)
        _settled(project, actor, f"least change for {operation.slug}")


def _settled(project: Project, actor: str, what: str) -> None:
    refresh(project.series.all())
    audit(actor=actor, action=Action.TRACKING_CHANGED, subject=f"{project.slug}: {what}")
