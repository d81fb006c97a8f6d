"""A curator's account of an operation's work, from which its floors follow."""

from runs.actions.writing import Refused, audit, required, writing
from runs.derived import refresh
from runs.manifests.expressions import names_in
from runs.models import Operation
from runs.models.audit import Action
from runs.policy.work import work_of

_MOST_TRIED = 200


def _check(operation: Operation) -> None:
    workloads = list(operation.workloads.select_related("manifest").order_by("id")[:_MOST_TRIED])
    cases = [case for each in workloads for case in each.spec.get("cases") or [each.spec]]
    axes = set(operation.spec["axes"]).union(*(case["axes"] for case in cases))
    given = {"Bytes": operation.bytes_expression, "Arithmetic": operation.flops_expression}
    for label, expression in ((label, text) for label, text in given.items() if text):
        try:
            unknown = names_in(expression) - axes
        except ValueError as error:
            raise Refused(f"{label} {error}.") from None
        if unknown:
            known = ", ".join(sorted(axes)) or "none"
            raise Refused(f"{label}: it has no axis {min(unknown)}. Its axes: {known}.")
    works = (work_of(operation.definition, each.spec) for each in workloads)
    if any(given.values()) and workloads and not any(works):
        raise Refused(
            f"No workload would get a floor. For {workloads[0].summary}, each expression must "
            "give a whole number above zero, and bytes are needed unless its tensors give them."
        )


def set_work(
    operation: Operation, *, bytes_expression: str, flops_expression: str, actor: str, reason: str
) -> int:
    """An empty expression leaves that part to the signature. Returns 1 if anything changed."""
    reason, given = required(reason), (bytes_expression.strip(), flops_expression.strip())
    with writing():
        operation = Operation.objects.select_related("manifest").get(id=operation.id)
        if given == (operation.bytes_expression, operation.flops_expression):
            return 0
        operation.bytes_expression, operation.flops_expression = given
        _check(operation)
        operation.save(update_fields=["bytes_expression", "flops_expression"])
        subject = f"operation {operation.slug}: bytes {given[0]!r}, arithmetic {given[1]!r}"
        audit(actor=actor, action=Action.EDITED, subject=subject, reason=reason)
        refresh(operation.groups.all())
    return 1
