"""Projects' maintainers, claims to be one, and their tokens."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from runs.actions.history import maintaining
from runs.admin.base import FlatAdmin, actor_of
from runs.admin.queues import register_queue
from runs.admin.reasons import reason_action
from runs.models import Maintainer, ProjectToken


def _approve(rows: QuerySet[Maintainer], *, actor: str, reason: str) -> int:
    claims = list(rows.filter(approved_at=None))
    for claim in claims:
        maintaining.appoint(claim.project, claim.account, actor=actor, reason=reason)
    return len(claims)


@admin.register(Maintainer)
class MaintainerAdmin(FlatAdmin):
    list_display = ("account", "project", "statement", "created_at", "approved_at")
    list_select_related = ("account", "project")
    list_filter = (("approved_at", admin.EmptyFieldListFilter),)
    search_fields = ("account__username", "project__slug")
    raw_id_fields = ("project", "account")
    actions = [
        reason_action(
            "Approve the claim",
            _approve,
            explanation="The account can then make tokens, which publish for the project without "
            "review. Say how you checked that it maintains the project.",
            done="Approved: {count}.",
            offered=lambda maintainer: not maintainer.approved_at,
        ),
        reason_action(
            "Decline or remove",
            maintaining.remove,
            explanation="The tokens that they made stop working. What those published stays.",
            done="Removed: {count}.",
        ),
    ]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display if obj else ("project", "account")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def save_model(self, request: HttpRequest, obj: Maintainer, form: Any, change: bool) -> None:
        obj.pk = maintaining.appoint(obj.project, obj.account, actor=actor_of(request)).pk


@admin.register(ProjectToken)
class ProjectTokenAdmin(FlatAdmin):
    list_display = fields = ("name", "project", "maintainer", "created_at")
    list_select_related = ("project", "maintainer__account", "maintainer__project")
    search_fields = ("name", "project__slug")
    actions = [
        reason_action(
            "Revoke",
            maintaining.revoke_tokens,
            explanation="It stops working at once. What it published stays.",
            done="Revoked: {count}.",
        )
    ]


register_queue(
    "Claims to maintain a project",
    Maintainer,
    lambda: Maintainer.objects.filter(approved_at=None),
    approved_at__isempty=1,
)
