"""Projects' maintainers, claims to be one, their tokens and their webhooks."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from runs.admin.base import FlatAdmin, actor_of
from runs.admin.queues import register_queue
from runs.admin.reasons import reason_action
from runs.history.actions import maintaining
from runs.models import Maintainer, ProjectToken, Webhook
from runs.policy.names import slugify


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("waiting", "Waiting"), ("approved", "Approved"), ("declined", "Declined")]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet[Maintainer]:
        by_state = {
            "waiting": queryset.waiting(),
            "approved": queryset.approved(),
            "declined": queryset.declined(),
        }
        return by_state.get(self.value() or "", queryset)


@admin.register(Maintainer)
class MaintainerAdmin(FlatAdmin):
    list_display = (
        *("account", "its_project", "statement", "created_at", "approved_at"),
        *("declined_at", "decline_reason"),
    )
    list_select_related = ("account", "project")
    list_filter = (StateFilter,)
    search_fields = ("account__username", "project__slug", "proposed_name")
    raw_id_fields = ("project", "account")
    actions = [
        reason_action(
            "Approve the claim",
            maintaining.approve_claims,
            explanation="The account can then make tokens, which publish for the project without "
            "review. A new project is started, and its name becomes public. Say how you checked "
            "that the account maintains the project.",
            done="Approved: {count}.",
            offered=lambda maintainer: not maintainer.approved_at,
        ),
        reason_action(
            "Decline the claim",
            maintaining.decline_claims,
            explanation="The claimant will read your reason, and may claim again.",
            done="Declined: {count}.",
            offered=lambda maintainer: not (maintainer.approved_at or maintainer.declined_at),
        ),
        reason_action(
            "Remove",
            maintaining.remove,
            explanation="The tokens that they made stop working, and a webhook that they set is "
            "erased. What they published stays. They do not see your reason.",
            done="Removed: {count}.",
        ),
    ]

    @admin.display(description="Project")
    def its_project(self, row: Maintainer) -> str:
        if row.project:
            return row.project.name
        return f"New: {row.proposed_name}, at /projects/{slugify(row.proposed_name)}"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display if obj else ("project", "account")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def save_model(self, request: HttpRequest, obj: Maintainer, form: Any, change: bool) -> None:
        project = form.cleaned_data["project"]
        obj.pk = maintaining.appoint(project, obj.account, actor=actor_of(request)).pk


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


@admin.register(Webhook)
class WebhookAdmin(FlatAdmin):
    list_display = ("project", "set_by", "host", "is_sent_to", "last_outcome")
    list_select_related = ("project", "webhook_owner__account")
    search_fields = ("project__slug", "webhook_owner__account__username")
    actions = [
        reason_action(
            "Remove",
            maintaining.remove_webhooks,
            explanation="The address is erased, and nothing more is sent to it. A maintainer can "
            "set one again; to prevent that, remove the maintainer.",
            done="Removed: {count}.",
        )
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Webhook]:
        return super().get_queryset(request).exclude(webhook_url="")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        # Whoever has the whole address can usually post to it.
        secret = ("webhook_url",) if self.has_correct_permission(request) else ()
        return (*self.list_display, *secret)

    def set_by(self, row: Webhook) -> str:
        return str(row.webhook_owner.account) if row.webhook_owner else "Nobody who maintains it"

    def host(self, row: Webhook) -> str:
        return urlsplit(row.webhook_url).netloc

    @admin.display(boolean=True)
    def is_sent_to(self, row: Webhook) -> bool:
        return row.sends_webhook

    def last_outcome(self, row: Webhook) -> str:
        return row.webhook_outcome or "Nothing has been sent yet."


register_queue(
    "Claims to maintain or start a project", Maintainer, Maintainer.objects.waiting, state="waiting"
)
