"""The tables that an export has for each kind of run: its ids, corrections and history."""

from functools import partial
from typing import Any

from django.db.models import Case, F, Q, TextField, Value, When

from runs.archive.fingerprints import exported_fingerprints
from runs.archive.public_rows import of_public_runs
from runs.archive.table import SiteTable
from runs.models import AuditEvent, Tombstone
from runs.models.run_queryset import in_state, is_public
from runs.policy.states import CORRECTIONS, HIDING

ORPHANED = "Superseded by a run that was later withdrawn."


def _when_hidden(column: str, through: str = "") -> Case:
    """A column of whichever correction hides the run: its `column` or its `reason_column`."""
    return Case(*(When(in_state(s, through), then=through + getattr(s, column)) for s in HIDING))


# A run that a correction hides is exported as a tombstone instead.
_CORRECTION_COLUMNS = {
    column: state.exported_since
    for state in CORRECTIONS
    for column in (state.column, state.reason_column)
    if column and not state.hides
}
_ORPHANED = ~is_public("superseded_by__") & Q(retracted_at=None)
# A successor that was withdrawn is not exported, yet this run must stay unranked.
_ORPHAN_MASKS = {
    "superseded_by_id": Case(When(is_public("superseded_by__"), then="superseded_by")),
    "retracted_at": Case(
        When(_ORPHANED, then=_when_hidden("column", "superseded_by__")),
        default="retracted_at",
    ),
    "retraction_reason": Case(
        When(_ORPHANED, then=Value(ORPHANED)),
        default="retraction_reason",
        output_field=TextField(),
    ),
}
_ACTOR = Case(
    When(actor__in=[AuditEvent.SOURCE, AuditEvent.RUNNER, AuditEvent.MAINTAINERS], then="actor"),
    default=Value(AuditEvent.CURATOR),
)


def ids_table(model: Any, aliases: Any, since: int = 1) -> SiteTable:
    return SiteTable(
        aliases,
        of_public_runs(aliases),
        "id",
        links={"run_id": (model, "manifest_id")},
        replaces=aliases.objects.all,
        since=since,
    )


def states_table(
    model: Any, which: Q, columns: str = "", since: int = 1, **added: int
) -> SiteTable:
    """The corrections of the public runs among `which`, after any other `columns`.

    `added` are further columns, with the versions that brought them.
    """
    return SiteTable(
        model,
        lambda: model.objects.public().filter(which),
        f"{columns} retracted_by_source",
        "manifest_id",
        added=_CORRECTION_COLUMNS | added,
        links={"superseded_by_id": (model, "manifest_id")},
        masks=_ORPHAN_MASKS,
        since=since,
    )


def history_table(model: Any, **versions: Any) -> SiteTable:
    link, other = model.link, f"other_{model.link}"
    events = AuditEvent.objects.filter(Q((f"{link}__isnull", False)))
    return SiteTable(
        AuditEvent,
        lambda: events.filter(is_public(f"{link}__")),
        "at actor action subject reason",
        links={f"{name}_id": (model, "manifest_id") for name in (link, other)},
        masks={"actor": _ACTOR, f"{other}_id": Case(When(is_public(f"{other}__"), then=other))},
        replaces=events.all,
        **versions,
    )


def withdrawals_table(model: Any, origin: str = "", **versions: Any) -> SiteTable:
    masks = {
        "digest": F("manifest_id"),
        "withdrawn_at": _when_hidden("column"),
        "withdrawal_reason": _when_hidden("reason_column"),
    }
    columns = f"digest {origin} withdrawn_at withdrawal_reason"
    return SiteTable(
        Tombstone,
        model.objects.hidden,
        columns,
        masks=masks,
        computed={"fingerprint": partial(exported_fingerprints, model)},
        added={"fingerprint": 3},
        **versions,
    )
