"""What maintainers decide about results: accepting steps, and retracting a commit's."""

from collections.abc import Iterable

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.lookups import Exact
from django.utils import timezone

from runs.actions import corrections
from runs.actions.writing import Refused, audit, required, writing
from runs.derived import refresh
from runs.models import Acceptance, AuditEvent, Commit, Project, Run, Series, Step
from runs.models.audit import Action
from runs.models.run_queryset import in_state
from runs.policy.states import RETRACTED


def accept(steps: Iterable[Step], *, actor: str, note: str) -> int:
    """Returns how many of them were still open."""
    note, now = required(note), timezone.now()
    with writing():
        still_open = list(Step.objects.open().filter(id__among=[step.id for step in steps]))
        if not still_open:
            raise Refused("Nothing is left to accept: it was accepted or fixed meanwhile.")
        Acceptance.objects.bulk_create(
            Acceptance(
                series_id=step.series_id,
                previous_id=step.previous_id,
                commit_id=step.commit_id,
                level=step.after,
                note=note,
                at=now,
            )
            for step in still_open
        )
        first = still_open[0]
        subject = f"{first.series.project.slug}: {len(still_open):,} series at {first.commit}"
        audit(actor=actor, action=Action.STEP_ACCEPTED, subject=subject, reason=note)
        refresh(Series.objects.filter(id__among=[step.series_id for step in still_open]))
    return len(still_open)


def undo_acceptances(acceptances: QuerySet[Acceptance], *, actor: str) -> int:
    with writing():
        undone = list(acceptances)
        if undone:
            first = undone[0]
            subject = f"{first.series.project.slug}: {len(undone):,} series at {first.commit}"
            audit(actor=actor, action=Action.ACCEPTANCE_UNDONE, subject=subject)
            acceptances.delete()
            refresh(Series.objects.filter(id__among=[each.series_id for each in undone]))
    return len(undone)


def retractable(commit: Commit) -> QuerySet[Run]:
    return Run.objects.uncorrected().filter(point__commit=commit)


def retract_commit(commit: Commit, *, actor: str, reason: str) -> int:
    with writing():
        count = corrections.retract(
            retractable(commit), actor=AuditEvent.MAINTAINERS, reason=reason
        )
        if count:
            audit(actor=actor, action=RETRACTED.made, subject=_results_of(commit), reason=reason)
    return count


def retracted_by_maintainers(project: Project) -> QuerySet[Run]:
    """What a curator retracted is not theirs to bring back."""
    retractions = AuditEvent.objects.filter(run=OuterRef("id"), action=RETRACTED.made)
    runs = Run.objects.public().filter(in_state(RETRACTED), point__commit__project=project)
    latest = Subquery(retractions.order_by("-id").values("actor")[:1])
    return runs.filter(Exact(latest, AuditEvent.MAINTAINERS))


def reinstate_commit(commit: Commit, *, actor: str) -> int:
    reason = "The retraction was undone."
    with writing():
        runs = retracted_by_maintainers(commit.project).filter(point__commit=commit)
        count = corrections.reinstate(runs, actor=AuditEvent.MAINTAINERS, reason=reason)
        if count:
            audit(actor=actor, action=RETRACTED.undone, subject=_results_of(commit))
    return count


def _results_of(commit: Commit) -> str:
    return f"the results of {commit.project.slug} at {commit} on {commit.branch}"
