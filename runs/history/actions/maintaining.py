"""Maintainers, their tokens and their settings."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.editorial import start_project
from runs.actions.publish.naming import ensure_projects, project_ids
from runs.actions.writing import Refused, audit, writing
from runs.derived import refresh
from runs.models import LeastChange, Maintainer, Operation, Project, ProjectToken, Tracking
from runs.models.audit import Action
from runs.models.maintainer import MaintainerQuerySet
from runs.models.rerun import token_hash
from runs.models.tracking import TrackingQuerySet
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
    """Claiming again rewrites the statement, and a declined claim then waits once more."""
    return _claim(account, statement, project=project)


def propose_project(
    name: str, account: Any, statement: str, replacing: Maintainer | None = None
) -> Maintainer:
    """A claim to a project that the index does not hold. Approving it starts the project."""
    if project_ids([slugify(name)]):
        raise Refused(f"The index has a project at /projects/{slugify(name)} already.")
    with writing():
        # Another name is another claim, so that no curator approves a name they have not read.
        if replacing and replacing.proposed_name != name:
            withdraw_claims(Maintainer.objects.filter(id=replacing.id))
        return _claim(account, statement, project=None, proposed_name=name)


def _claim(account: Any, statement: str, **subject: Any) -> Maintainer:
    with writing():
        mine = Maintainer.objects.filter(account=account)
        if mine.waiting().exclude(**subject).count() >= MOST_CLAIMS:
            raise Refused(f"An account may have {MOST_CLAIMS} claims waiting.")
        claimed = mine.filter(**subject).first() or Maintainer(account=account, **subject)
        if claimed.declined_at:
            claimed.created_at, claimed.declined_at = timezone.now(), None
        claimed.statement = statement
        claimed.save()
    return claimed


def withdraw_claims(rows: MaintainerQuerySet) -> None:
    with writing():
        rows.claims().delete()


def approve_claims(rows: MaintainerQuerySet, *, actor: str, reason: str) -> int:
    """Declined ones too. If one is refused, none is approved."""
    with writing():
        claims = list(rows.claims())
        for each in claims:
            project = each.project or _start_proposed(each, actor, reason)
            appoint(project, each.account, actor=actor, reason=reason)
    return len(claims)


def _start_proposed(proposal: Maintainer, actor: str, reason: str) -> Project:
    name, slug = proposal.proposed_name, slugify(proposal.proposed_name)
    # Approving the start of a project must not hand over one that has arrived since.
    if project_ids([slug]):
        raise Refused(
            f"Two projects cannot share /projects/{slug}. Decline the claim of {proposal}, "
            "so that they choose another name or claim the project that has it."
        )
    project = start_project(name, slug, actor=actor, reason=reason)
    proposal.project, proposal.proposed_name = project, ""
    proposal.save()
    return project


def decline_claims(rows: MaintainerQuerySet, *, actor: str, reason: str) -> int:
    """Each claimant can read `reason`."""
    with writing():
        claims = list(rows.waiting())
        for each in claims:
            each.declined_at, each.decline_reason = timezone.now(), reason
            each.save()
            audit(actor=actor, action=Action.CLAIM_DECLINED, subject=each, reason=reason)
    return len(claims)


def appoint(project: Project, account: Any, *, actor: str, reason: str = "") -> Maintainer:
    """Also approves the account's claim, if it has one."""
    with writing():
        maintainer, _ = Maintainer.objects.get_or_create(project=project, account=account)
        if not maintainer.approved_at:
            maintainer.approved_at = timezone.now()
            maintainer.declined_at, maintainer.decline_reason = None, ""
            maintainer.save()
            Tracking.objects.get_or_create(project=project)
            audit(
                actor=actor, action=Action.MAINTAINER_APPOINTED, subject=maintainer, reason=reason
            )
    return maintainer


def remove(maintainers: QuerySet[Maintainer], *, actor: str, reason: str = "") -> int:
    """Erases claims too. The tokens that a maintainer made, and their webhook, go with them."""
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
    """`values` are columns of its Tracking. A webhook needs `set_webhook`, to have an owner."""
    with writing():
        tracking = Tracking.objects.filter(project=project)
        stored = tracking.values(*values).get()
        changed = {name: value for name, value in values.items() if stored[name] != value}
        if changed:
            tracking.update(**changed)
            _settled(project, actor, ", ".join(changed).replace("_", " "))


def set_webhook(maintainer: Maintainer, url: str) -> None:
    """Makes it theirs, even if the address is the same. An empty address removes it."""
    actor = str(maintainer.account)
    with writing():
        settings = Tracking.objects.filter(project=maintainer.project)
        tracking = settings.get()
        if not url:
            remove_webhooks(settings, actor=actor)
        elif (url, maintainer) != (tracking.webhook_url, tracking.webhook_owner):
            outcome = tracking.webhook_outcome if url == tracking.webhook_url else ""
            settings.update(webhook_url=url, webhook_owner=maintainer, webhook_outcome=outcome)
            subject = f"{tracking.project.slug}: webhook url"
            audit(actor=actor, action=Action.TRACKING_CHANGED, subject=subject)


def remove_webhooks(settings: TrackingQuerySet, *, actor: str, reason: str = "") -> int:
    with writing():
        with_address = settings.exclude(webhook_url="")
        for slug in with_address.values_list("project__slug", flat=True):
            audit(actor=actor, action=Action.WEBHOOK_REMOVED, subject=slug, reason=reason)
        return with_address.forget_webhooks()


def forget_webhook_of(instance: Maintainer, **signal: Any) -> None:
    """Runs before a maintainer is deleted, by a curator or with their account."""
    Tracking.objects.filter(webhook_owner=instance).forget_webhooks()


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
