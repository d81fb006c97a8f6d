"""Brings derived data that earlier rules wrote up to today's."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from runs import derived
from runs.actions.editorial import hide_credentials
from runs.actions.listing import follow_site_privacy
from runs.actions.writing import writing
from runs.models import SiteState
from runs.models.site_state import RULES_VERSION


def migrations_pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def rules_are_behind() -> bool:
    return SiteState.objects.filter(rules_version__lt=RULES_VERSION).exists()


def apply_new_rules(**signal: Any) -> None:
    """After `migrate`, unless that stopped short of the tables which today's code reads."""
    if migrations_pending():
        return
    if not rules_are_behind():
        follow_site_privacy()
        return
    if signal.get("verbosity") and (stdout := signal.get("stdout")):
        stdout.write("Recomputing ranks, floors and flags under this release's rules.\n")
    with writing():
        derived.refresh_everything()
        hide_credentials()
        SiteState.objects.update(rules_version=RULES_VERSION)
