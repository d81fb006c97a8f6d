"""What imports, by standing or being retracted, do to runs.

Each answer comes from the present state alone, so corrections can be undone in any order.
Call the functions that write inside `writing()`.
"""

from collections import defaultdict
from typing import Any

from django.db.models import (
    Case,
    Exists,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Coalesce, NullIf

from runs.actions.publish.deciding import DROPPED
from runs.actions.recording import Runs, enter, leave, set_successors
from runs.models import RUN_MODELS, Import, Run, ServingRun
from runs.models.replacement import replacements_of
from runs.policy.states import RETRACTED


def _thinner_copies() -> Runs:
    origin = NullIf(OuterRef("origin"), Value(""))
    return Run.objects.filter(origin=origin, completeness__lt=OuterRef("completeness"))


def reached_by(batch: Import) -> tuple[Runs, Runs]:
    """The kernel runs, then the serving runs, that its retraction takes.

    They are its own, those of the corrections that go with it, and later, fuller copies of either.
    """
    batches = [batch, *batch.goes_with_it]
    own = Run.objects.filter(batch__in=batches)
    ids = set(own.values_list("id", flat=True))
    # Compared here, since as one query SQLite may walk the whole import for each of its runs.
    thinnest = dict(own.exclude(origin="").values_list("origin").annotate(Min("completeness")))
    copies = Run.objects.filter(origin__among=thinnest).values_list("id", "origin", "completeness")
    ids |= {run for run, origin, completeness in copies if completeness > thinnest[origin]}
    return Run.objects.filter(id__among=ids), ServingRun.objects.filter(batch__in=batches)


def dropped_by(batch: Import) -> list[Runs]:
    """Earlier runs whose files it, or a later correction, read again without finding them."""
    dropping = {"batch__in": [batch, *batch.later_readings], "by": None}
    return [
        model.objects.filter(id__in=replacements_of(model).filter(**dropping).values("run"))
        for model in RUN_MODELS
    ]


def _taken_along() -> dict[int, str]:
    """By its id, the reason for each correction that went with the import that it corrects."""
    corrected = Import.objects.filter(retracted_at__isnull=False, corrections__isnull=False)
    return {
        later.id: batch.retraction_reason
        for batch in corrected.defer("preview", "report").order_by("id")
        for later in batch.goes_with_it
    }


def with_causes(runs: Runs) -> Runs:
    """Adds `cause`: the reason for which an import keeps the run retracted, or None."""
    taken_along = _taken_along()
    of_its_import = Case(
        When(batch__retracted_at__isnull=False, then="batch__retraction_reason"),
        *(When(batch=batch, then=Value(reason)) for batch, reason in taken_along.items()),
        output_field=TextField(),
    )
    causes: list[Any] = [of_its_import]
    if runs.model is Run:
        thinner = _thinner_copies().annotate(why=of_its_import).filter(why__isnull=False)
        causes.append(Subquery(thinner.order_by("id").values("why")[:1]))
    in_force = replacements_of(runs.model).filter(batch__retracted_at=None)
    dropped = in_force.exclude(batch__in=list(taken_along)).filter(run=OuterRef("id"), by=None)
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


def _with_runs(replacements: QuerySet[Any]) -> QuerySet[Any]:
    bulky = ("batch__preview", "batch__report")
    superseding = replacements.filter(by__isnull=False)
    return superseding.select_related("run", "by", "batch").defer(*bulky).order_by("id")


def _stands(replacement: Any, passed: frozenset[int] = frozenset()) -> bool:
    """Whether its run's place is taken, by its successor or by one that replaced that in turn."""
    run, by = replacement.run, replacement.by
    # Two runs that went with their imports come back together, so nothing changes between them.
    only_successor_went = by.retracted_with_import and (passed or not run.retracted_with_import)
    if not replacement.batch.retracted_at and not only_successor_went:
        return True
    passed |= {run.id}
    onward = _with_runs(replacements_of(type(run)).filter(run=by).exclude(by__in=passed))
    return any(_stands(each, passed) for each in onward)


def settle_supersessions(actor: str, reason: str) -> None:
    """A replaced run ranks while every import that replaced it is retracted, and only then."""
    for model in RUN_MODELS:
        set_successors(model, _changed_successors(model), actor, reason)


def _changed_successors(model: Any) -> dict[int, int | None]:
    in_doubt = replacements_of(model).filter(
        Q(run__superseded_by=None)
        | Q(batch__retracted_at__isnull=False)
        | Q(by__retracted_with_import=True)
    )
    by_run = defaultdict(list)
    for each in _with_runs(replacements_of(model).filter(run__in=in_doubt.values("run"))):
        by_run[each.run].append(each)
    successors: dict[int, int | None] = {}
    for run, replacements in by_run.items():
        is_a_curators = run.superseded_by_id not in (None, *(each.by_id for each in replacements))
        standing = [each.by_id for each in replacements if _stands(each)]
        if is_a_curators or run.superseded_by_id in standing:
            continue
        successors[run.id] = standing[-1] if standing else None
        if _closes_a_loop(model, run.id, successors):
            successors[run.id] = None
        if successors[run.id] == run.superseded_by_id:
            del successors[run.id]
    return successors


def _closes_a_loop(model: Any, start: int, successors: dict[int, int | None]) -> bool:
    """A curator may have put a replaced run in its successor's place meanwhile."""
    run = successors[start]
    while run and run != start:
        stored = model.objects.values_list("superseded_by", flat=True)
        run = successors[run] if run in successors else stored.get(id=run)
    return run is not None
