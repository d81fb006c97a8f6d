"""What imports, by standing or being retracted, do to runs.

Each answer comes from the present state alone, so corrections can be undone in any order.
Call the functions that write inside `writing()`.
"""

from collections import defaultdict
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, Subquery, TextField, Value, When
from django.db.models.functions import Coalesce, NullIf

from runs.actions.publish.deciding import DROPPED
from runs.actions.recording import Runs, enter, leave, set_successors
from runs.models import Import, Replacement, Run
from runs.policy.states import RETRACTED


def _thinner_copies() -> Runs:
    origin = NullIf(OuterRef("origin"), Value(""))
    return Run.objects.filter(origin=origin, completeness__lt=OuterRef("completeness"))


def reached_by(batch: Import) -> Runs:
    """Its runs, and the fuller copies of the same measurements that came later."""
    origins = batch.runs.exclude(origin="").values("origin")
    fuller = Run.objects.filter(Exists(_thinner_copies().filter(batch=batch)), origin__in=origins)
    ids = (run for runs in (batch.runs.all(), fuller) for run in runs.values_list("id", flat=True))
    return Run.objects.filter(id__among=set(ids))


def all_reached_by(batch: Import) -> tuple[Runs, Runs]:
    """Kernel runs, then serving runs."""
    return reached_by(batch), batch.serving_runs.all()


def with_causes(runs: Runs) -> Runs:
    """Adds `cause`: the reason for which an import keeps the run retracted, or None."""
    causes: list[Any] = [
        Case(When(batch__retracted_at__isnull=False, then="batch__retraction_reason"))
    ]
    if runs.model is not Run:
        return runs.annotate(cause=causes[0])
    thinner = _thinner_copies().filter(batch__retracted_at__isnull=False)
    dropped = Replacement.objects.filter(run=OuterRef("id"), by=None, batch__retracted_at=None)
    causes.append(Subquery(thinner.order_by("id").values("batch__retraction_reason")[:1]))
    causes.append(Case(When(Exists(dropped), then=Value(DROPPED))))
    return runs.annotate(cause=Coalesce(*causes, output_field=TextField()))


def retract_with_imports(runs: Runs, actor: str) -> int:
    """Those of `runs` that stand although an import gives cause to retract them."""
    by_cause = defaultdict(list)
    for run, cause in with_causes(runs.filter(retracted_at=None)).values_list("id", "cause"):
        if cause:
            by_cause[cause].append(run)
    rows = runs.model.objects
    return sum(
        enter(RETRACTED, rows.filter(id__among=ids), actor, cause, retracted_with_import=True)
        for cause, ids in by_cause.items()
    )


def reinstate_with_imports(runs: Runs, actor: str, reason: str) -> int:
    """Those of `runs` that went with an import, where none gives cause any more."""
    went = with_causes(runs.filter(retracted_with_import=True))
    return leave(RETRACTED, went.filter(cause=None), actor, reason)


def _stands(replacement: Replacement | None) -> bool:
    """Whether its run's place is taken, by its successor or by one that replaced that in turn."""
    seen = set()
    while replacement and replacement.by and replacement.by_id not in seen:
        if not (replacement.batch.retracted_at or replacement.by.retracted_with_import):
            return True
        seen.add(replacement.by_id)
        replacement = Replacement.objects.filter(run=replacement.by_id).first()
    return False


def settle_supersessions(actor: str, reason: str) -> None:
    """A replaced run ranks while the import that replaced it is retracted, and only then."""
    in_doubt = Replacement.objects.filter(
        Q(run__superseded_by=None)
        | Q(batch__retracted_at__isnull=False)
        | Q(by__retracted_with_import=True),
        by__isnull=False,
        run__retracted_with_import=False,
    )
    successors: dict[int, int | None] = {}
    bulky = ("batch__preview", "batch__report")
    for each in in_doubt.select_related("run", "by", "batch").defer(*bulky).iterator():
        if each.run.superseded_by_id == each.by_id and not _stands(each):
            successors[each.run_id] = None
        elif not each.run.superseded_by_id and _stands(each):
            successors[each.run_id] = each.by_id
            if _closes_a_loop(each.run_id, successors):
                del successors[each.run_id]
    set_successors(Run, successors, actor, reason)


def _closes_a_loop(start: int, successors: dict[int, int | None]) -> bool:
    """A curator may have put a replaced run in its successor's place meanwhile."""
    run = successors[start]
    while run and run != start:
        stored = Run.objects.values_list("superseded_by", flat=True)
        run = successors[run] if run in successors else stored.get(id=run)
    return run is not None


def dropped_by(batch: Import) -> Runs:
    """Runs of the import that it corrects, which its own reading of the files does not give."""
    return Run.objects.filter(id__in=Replacement.objects.filter(batch=batch, by=None).values("run"))
