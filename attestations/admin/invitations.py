from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone

from attestations.actions.invitations import invite, revoke_invitations
from attestations.actions.mail import send_mail
from attestations.models import Invitation
from runs.admin.base import FlatAdmin, actor_of
from runs.admin.reasons import reason_action
from runs.queries.urls import absolute_url


class InvitationForm(forms.ModelForm):
    def clean_invitee(self) -> str:
        """Reloading the page that shows a link must not make a second one."""
        invitee = self.cleaned_data["invitee"]
        if Invitation.objects.usable().filter(invitee__iexact=invitee).exists():
            raise forms.ValidationError("They are invited already. If the link is lost, revoke it.")
        return invitee


@admin.register(Invitation)
class InvitationAdmin(FlatAdmin):
    form = InvitationForm
    list_display = ("invitee", "email", "invited_by", "state")
    list_select_related = ("account",)
    search_fields = ("invitee", "email")
    actions = [
        reason_action(
            "Revoke",
            revoke_invitations,
            explanation="Its link stops working. An account that it has made stays.",
            done="Invitations revoked: {count}.",
            offered=lambda invitation: not invitation.accepted_at,
        )
    ]

    def state(self, invitation: Invitation) -> str:
        if invitation.accepted_at:
            return f"Accepted, as {invitation.account}"
        if invitation.expires_at <= timezone.now():
            return "Expired"
        return f"Open until {invitation.expires_at:%Y-%m-%d}"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("invited_by", "created_at", "state") if obj else ()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        key = invite(obj, actor=actor_of(request))
        obj.link = absolute_url(request, reverse("invitation", args=[key]))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        context = {"title": str(obj), "opts": self.opts, "invitation": obj, "link": obj.link}
        context |= self.admin_site.each_context(request)
        return TemplateResponse(request, "attestations/invited.html", context)

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        """Mails the link after the transaction, so that a slow mail server holds no lock."""
        response = super().add_view(request, *args, **options)
        context = getattr(response, "context_data", None) or {}
        if (invitation := context.get("invitation")) and invitation.email:
            context["failure"] = send_mail("invitation", invitation.email, context)
        return response
