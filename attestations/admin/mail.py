from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from attestations.models import FailedMail
from runs.admin.base import FlatAdmin
from runs.admin.queues import register_queue


@admin.action(description="Take off this list", permissions=["correct"])
def take_off_the_list(model_admin: Any, request: HttpRequest, rows: QuerySet[FailedMail]) -> None:
    messages.success(request, f"Taken off the list: {rows.delete()[0]}.")


@admin.register(FailedMail)
class FailedMailAdmin(FlatAdmin):
    list_display = fields = ("at", "recipient", "account", "subject", "error")
    list_select_related = ("account",)
    search_fields = ("recipient",)
    actions = [take_off_the_list]


register_queue("Failed mail", FailedMail, FailedMail.objects.all)
