"""Django's pages for accounts and groups. An account can be deleted with all that is its own."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from runs.admin.sent_once import SentOnceAdmin, sent_once

admin.site.unregister([User, Group])


@admin.register(Group)
class RoleAdmin(SentOnceAdmin, GroupAdmin):
    pass


@admin.register(User)
class AccountAdmin(SentOnceAdmin, UserAdmin):
    @sent_once
    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().add_view(request, *args, **kwargs)

    @sent_once
    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().user_change_password(request, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would also ask for leave to delete its notes and claims, which nobody has."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected
