"""The two groups that every site has. Permissions are added after each migrate, never removed."""

from typing import Any

from django.apps import apps as installed
from django.contrib.auth.management import create_permissions
from django.db.models import Q

_COMMUNITY = Q(content_type__app_label="attestations")
_INDEX = Q(content_type__app_label="runs")
ROLES = {
    "Moderator": _COMMUNITY | (_INDEX & Q(codename="view_run")),
    "Curator": _COMMUNITY | _INDEX,
}


def install(using: str, apps: Any = installed, **signal: Any) -> None:
    try:
        groups, permissions = (
            apps.get_model("auth", name).objects.using(using) for name in ("Group", "Permission")
        )
    except LookupError:
        return
    # Django makes each app's permissions in turn, and may not have reached these.
    for label in ("attestations", "runs"):
        create_permissions(installed.get_app_config(label), verbosity=0, using=using, apps=apps)
    for name, granted in ROLES.items():
        groups.get_or_create(name=name)[0].permissions.add(*permissions.filter(granted))
