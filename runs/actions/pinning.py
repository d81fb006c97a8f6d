"""A pinned export keeps its address, so that it can be cited."""

from django.db.models import QuerySet

from runs.actions.writing import Refused, audit, required, writing
from runs.models import Export
from runs.models.audit import Action


def pin_exports(exports: QuerySet[Export], *, actor: str, reason: str) -> int:
    return _set_pinned(exports, True, actor, reason)


def unpin_exports(exports: QuerySet[Export], *, actor: str, reason: str) -> int:
    """The next build deletes them."""
    return _set_pinned(exports, False, actor, reason)


def _set_pinned(exports: QuerySet[Export], pinned: bool, actor: str, reason: str) -> int:
    reason = required(reason)
    action = Action.EXPORT_PINNED if pinned else Action.EXPORT_UNPINNED
    with writing():
        changing = list(exports.exclude(pinned=pinned))
        for export in changing:
            if pinned and export.holds_withdrawn():
                raise Refused(f"{export} holds something that has since been withdrawn or hidden.")
            Export.objects.filter(id=export.id).update(pinned=pinned)
            audit(actor=actor, action=action, subject=export, reason=reason)
    return len(changing)
