"""Joins a renamed series to its past."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from runs.actions.parting import part
from runs.actions.writing import Refused, audit, writing
from runs.derived import refresh
from runs.derived.uploads import likely_renames
from runs.models import Commit, Point, Rename, Series
from runs.models.audit import Action
from runs.policy.renames import alike_cases


def possible_pasts(series: Series) -> QuerySet[Series]:
    """Those that were measured in the same way, and ended before it did."""
    alike = series.project.series.public().filter(
        branch=series.branch,
        protocol=series.protocol_id,
        environment=series.environment_id,
        metric=series.metric,
    )
    if not series.last_commit:
        return alike.none()
    ended = alike.filter(last_commit__committed_at__lte=series.last_commit.committed_at)
    return ended.exclude(last_commit__in=series.points.values("commit")).with_context()


def join(past: Series, series: Series, *, with_other_cases: bool, actor: str) -> int:
    """Returns how many series it joined. Other cases are the same kernel's, on any device."""
    with writing():
        if not _can_join(past, series):
            raise Refused(
                "Only a series that ended before this one, and was measured in the same way and "
                "never at the same commit, can be its past."
            )
        pairs = {series: past}
        if with_other_cases:
            pairs |= _other_cases(past, series)
        _join(pairs, is_confirmed=True)
        audit(actor=actor, action=Action.SERIES_JOINED, subject=f"{past.title} → {series.title}")
    return len(pairs)


def _can_join(past: Series, series: Series) -> bool:
    series = Series.objects.get(id=series.id)
    shared = past.points.filter(commit__in=series.points.values("commit"))
    return possible_pasts(series).filter(id=past.id).exists() and not shared.exists()


def _other_cases(past: Series, series: Series) -> dict[Series, Series]:
    def of_kernel(like: Series) -> dict[object, Series]:
        others = like.project.series.public().with_context().exclude(id=like.id)
        kernel = others.filter(
            branch=like.branch,
            implementation=like.implementation,
            workload__operation=like.workload.operation_id,
        )
        # A case that only gained a check keeps its names, so when it ended tells the two apart.
        newest_last = kernel.order_by("last_commit__committed_at", "last_commit")
        ordered = newest_last.reverse() if like is past else newest_last
        return {(each.workload.summary, each.named_case.setting): each for each in ordered}

    pasts, presents = of_kernel(past), of_kernel(series)
    return {
        present: pasts[case]
        for case, present in presents.items()
        if case in pasts
        and present != past
        and pasts[case] != series
        and _can_join(pasts[case], present)
    }


def _join(pasts: Mapping[Series, Series], *, is_confirmed: bool) -> None:
    """`pasts` is keyed by the series that go on."""
    # Only the steps near these points can change, however long the past is.
    changed = list(Point.objects.filter(series__in=pasts).values_list("run", flat=True))
    for series, past in pasts.items():
        Rename.objects.create(former=past, series=series, is_confirmed=is_confirmed)
        past.points.update(former=Coalesce(F("former"), F("series")), series=series)
        past.steps.update(series=series)
        past.acceptances.update(series=series)
    emptied = Series.objects.filter(id__among=[past.id for past in pasts.values()])
    refresh(Point.objects.filter(run__among=changed), emptied)


def confirm(renames: QuerySet[Rename], *, actor: str) -> int:
    with writing():
        likely = list(renames.filter(is_confirmed=False))
        for rename in likely:
            audit(actor=actor, action=Action.SERIES_JOINED, subject=rename)
        return renames.filter(id__among=[each.id for each in likely]).update(is_confirmed=True)


def holders_at(commit: Commit, series_ids: Collection[int], *, actor: str) -> dict[int, int]:
    """For an upload: by the id of each series that was joined to another, its holder's.

    Two names that one commit measures are two kernels after all, and are parted first. A former
    name that comes back takes over again.
    """
    renames = Rename.objects.filter(series__project=commit.project_id, series__branch=commit.branch)
    successors = dict(renames.values_list("former", "series"))
    if not successors:
        return {}
    measured = {*series_ids}
    for series_id, former_id in commit.points.values_list("series", "former"):
        measured.add(former_id or series_id)
    by_holder = defaultdict(list)
    for key in measured:
        by_holder[_last_of(key, successors)].append(key)
    clashing = [key for keys in by_holder.values() if len(keys) > 1 for key in keys]
    if clashing:
        part(renames.filter(former__among=clashing), actor=actor)
    _turn_round(renames.filter(former__among=series_ids), commit, actor)
    successors = dict(renames.values_list("former", "series"))
    return {key: _last_of(key, successors) for key in series_ids if key in successors}


def _turn_round(renames: QuerySet[Rename], commit: Commit, actor: str) -> None:
    pasts, undone = {}, []
    for rename in renames.select_related("former", "series"):
        holder = rename.series.holder()
        if holder.last_commit and holder.last_commit.place < commit.place:
            pasts[rename.former] = holder
            undone.append(rename.id)
    if undone:
        part(Rename.objects.filter(id__among=undone), actor=actor)
        _join(pasts, is_confirmed=False)


def _last_of(key: int, successors: Mapping[int, int]) -> int:
    while key in successors:
        key = successors[key]
    return key


def join_likely_renames(
    commit: Commit, series_ids: Collection[int], new_ids: Collection[int], *, is_narrowed: bool
) -> dict[Series, Series]:
    """For an upload whose points are stored but not yet refreshed. Returns new series' pasts."""
    if not new_ids:
        return {}
    uploaded = Series.objects.filter(id__among=series_ids)
    earlier = commit.project.series.public().filter(
        branch=commit.branch, is_dropped=False, last_commit__committed_at__lte=commit.committed_at
    )
    absent = earlier.exclude(id__in=commit.points.values("series")).with_context()
    gone = {each: each.named_case for each in absent}
    new = {each: each.named_case for each in uploaded.filter(id__among=new_ids).with_context()}
    alike = alike_cases(gone, new)
    present = dict(uploaded.public().values_list("id", "last_commit"))
    pasts = {past.id: past.last_commit_id for past in alike.values() if past.last_commit_id}
    pairs = likely_renames(alike, new, pasts=pasts, present=present, is_narrowed=is_narrowed)
    if pairs:
        _join(pairs, is_confirmed=False)
    return pairs
