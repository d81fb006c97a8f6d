"""Parts series that were joined across a rename, as a maintainer or a withdrawal asks."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from runs.actions.writing import audit, writing
from runs.derived import refresh
from runs.models import Point, Rename, Series, Step
from runs.models.audit import Action
from runs.models.run_queryset import is_public


def part(renames: QuerySet[Rename], *, actor: str) -> int:
    """Each former series gets back its results, and what was accepted in them."""
    with writing():
        ids, changed = list(renames.values_list("id", flat=True)), set[int]()
        for rename_id in ids:
            rename = Rename.objects.get(id=rename_id)
            former, holder = rename.former, rename.series.holder()
            holder.points.filter(former__among=_with_its_pasts(former)).update(series=former)
            former.points.filter(former=former).update(former=None)
            its_commits = former.points.values("commit")
            holder.acceptances.filter(commit__in=its_commits).update(series=former)
            audit(actor=actor, action=Action.SERIES_PARTED, subject=rename)
            rename.delete()
            changed |= {former.id, holder.id}
        Step.objects.filter(series__among=changed).delete()
        series = Series.objects.filter(id__among=changed)
        refresh(Point.objects.filter(series__among=changed), series)
    return len(ids)


def _with_its_pasts(series: Series) -> list[int]:
    pasts = (_with_its_pasts(rename.former) for rename in series.renames.all())
    return [series.id, *(key for past in pasts for key in past)]


def part_from_withdrawn(*, actor: str) -> None:
    """A name that only withdrawn runs bear must not go on showing beside another's results."""

    def is_still_named(side: str) -> Q:
        public = Point.objects.filter(is_public("run__"))
        own = public.filter(series=OuterRef(side), former=None)
        return Q(Exists(own)) | Q((f"{side}__in", public.exclude(former=None).values("former")))

    hidden = Rename.objects.exclude(is_still_named("former") & is_still_named("series"))
    if hidden.exists():
        part(hidden, actor=actor)
