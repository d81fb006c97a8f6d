"""A curator's word on which operations are one problem. It changes no group and no rank."""

import secrets

from django.db.models import Count, QuerySet

from runs.actions.writing import Refused, audit, required, writing
from runs.models import Operation, Workload
from runs.models.audit import Action
from runs.policy.same_work import KEY_LENGTH


def join_operations(operations: QuerySet[Operation], *, actor: str, reason: str) -> int | str:
    """Each brings along those that it is one problem with already."""
    reason = required(reason)
    with writing():
        chosen = list(operations.select_related("manifest").order_by("id"))
        if len(chosen) < 2:
            raise Refused("Select two or more operations to join.")
        members = {*chosen, *(twin for each in chosen for twin in each.same_problem())}
        keys = {member.join_key for member in members}
        if len(keys) == 1 and "" not in keys:
            return 0
        joined = Operation.objects.filter(id__among=[member.id for member in members])
        joined.update(join_key=secrets.token_hex(KEY_LENGTH // 2))
        slugs = ", ".join(sorted(member.slug for member in members))
        audit(actor=actor, action=Action.OPERATIONS_JOINED, subject=slugs, reason=reason)
        shared = _shared_cases(joined)
    return f"Joined: {slugs}. Cases with equal sizes and types in two of them: {shared:,}."


def _shared_cases(operations: QuerySet[Operation]) -> int:
    cases = Workload.objects.filter(operation__in=operations).values("case_key")
    return cases.annotate(owners=Count("operation", distinct=True)).filter(owners__gt=1).count()


def part_operations(operations: QuerySet[Operation], *, actor: str, reason: str) -> int:
    """Each is then the same work only as itself."""
    return _leave(operations, True, Action.OPERATION_PARTED, actor, reason)


def undo_joining(operations: QuerySet[Operation], *, actor: str, reason: str) -> int:
    """Names and signatures decide again."""
    return _leave(operations, False, Action.JOINING_UNDONE, actor, reason)


def _leave(
    operations: QuerySet[Operation], is_apart: bool, action: Action, actor: str, reason: str
) -> int:
    reason = required(reason)
    with writing():
        changing = list(operations.exclude(join_key="", is_apart=is_apart).order_by("id"))
        for operation in changing:
            Operation.objects.filter(id=operation.id).update(join_key="", is_apart=is_apart)
            audit(actor=actor, action=action, subject=operation.slug, reason=reason)
        # One that is left alone is joined to nothing.
        for key in {operation.join_key for operation in changing} - {""}:
            rest = Operation.objects.filter(join_key=key)
            if rest.count() == 1:
                rest.update(join_key="")
    return len(changing)
