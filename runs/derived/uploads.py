"""Which series are measured together. Each job may upload only a part of a project's cases."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

from django.db.models import F, Q, QuerySet

from runs.derived.expected import Expected, columns
from runs.models import Commit, Point, Series, Tracking
from runs.models.run_queryset import still_stands
from runs.policy.renames import NamedCase, have_same_names
from runs.policy.series import ABSENT_FOR, ABSENT_FROM_UPLOADS

# A commit's id, and the number of one of its uploads.
Upload = tuple[int, int]
_New = TypeVar("_New")


def _standing_points() -> QuerySet[Point]:
    return Point.objects.filter(still_stands("run__"))


def _uploads_at(commit_ids: Collection[int]) -> dict[Upload, set[int]]:
    """The ids of the series in each."""
    uploads = defaultdict(set)
    points = _standing_points().filter(commit__among=commit_ids)
    for commit, first, later, series in points.values_list(
        "commit", "upload", "later_uploads", "series"
    ):
        for upload in (first, *later):
            uploads[commit, upload].add(series)
    return uploads


def uploaded_with(last_commits: Mapping[int, int]) -> set[int]:
    """The other series in the uploads that last held these. Takes each one's last commit, by ids.

    Jobs may share a case, such as a baseline, so the upload that has most of these counts.
    """
    uploads = _uploads_at(set(last_commits.values()))
    unplaced, companions = set(last_commits), set()

    def fit(upload: Upload) -> tuple[int, int, Upload]:
        return len(uploads[upload] & last_commits.keys()), -len(uploads[upload]), upload

    for upload in sorted(uploads, key=fit, reverse=True):
        held = {key for key in uploads[upload] & unplaced if last_commits[key] == upload[0]}
        if held:
            unplaced -= held
            companions |= uploads[upload]
    return companions - last_commits.keys()


def likely_renames(
    alike: Mapping[_New, Series],
    names: Mapping[_New, NamedCase],
    *,
    pasts: Mapping[int, int],
    present: Mapping[int, int],
    is_narrowed: bool,
) -> dict[_New, Series]:
    """Of new cases and the series that they are named like, the pairs that count as renames.

    `pasts` and `present` have the last commit of those series and of the upload's known ones, by
    ids. An upload that `is_narrowed` left cases out on purpose, so only the same names count.
    """
    replaced = set() if is_narrowed else _were_replaced(pasts, present)
    return {
        new: past
        for new, past in alike.items()
        if past.id in pasts
        and (past.id in replaced or have_same_names(past.named_case, names[new]))
    }


def _were_replaced(pasts: Mapping[int, int], present: Mapping[int, int]) -> set[int]:
    """The pasts that were uploaded with the present series, or whose whole upload has an heir.

    Any other may be another job's share.
    """
    accounted_for = pasts.keys() | present.keys()
    replaced = uploaded_with(present)
    for members in _uploads_at(set(pasts.values())).values():
        if members <= accounted_for:
            replaced |= members
    return replaced & pasts.keys()


def of_projects(ids: set[int]) -> Iterator[Expected]:
    """Which series on their default branches were dropped, and so no longer rank."""
    for tracking in Tracking.objects.filter(project__among=ids):
        series = Series.objects.filter(project=tracking.project_id)
        dropped = _dropped(series.filter(branch=tracking.default_branch), tracking)
        # The ranked run is restated, so that a refresh goes on to it.
        rows = series.filter(Q(is_dropped=True) | Q(id__among=dropped)).values_list("id", "ranked")
        yield columns(
            Series, {key: {"is_dropped": key in dropped, "ranked_id": run} for key, run in rows}
        )


def _dropped(on_branch: QuerySet[Series], tracking: Tracking) -> set[int]:
    commits = Commit.objects.filter(project=tracking.project_id)
    newest = commits.newest_on(tracking.default_branch).first()
    if newest is None:
        return set()
    absent = on_branch.filter(last_commit__committed_at__lte=newest.committed_at - ABSENT_FOR)
    last_commits = dict(absent.values_list("id", "last_commit"))
    if not last_commits:
        return set()
    # After a change of driver, a case goes on in another series on the same device.
    described = on_branch.annotate(device_id=F("environment__hardware"))
    cases = {row[0]: row[1:] for row in described.values_list("id", "case_key", "device_id")}
    commit_rows = Commit.objects.in_bulk(set(last_commits.values()))
    dropped = set()
    for (commit, _), members in _uploads_at(commit_rows.keys()).items():
        ended = {key for key in members if last_commits.get(key) == commit}
        for device in {cases[key][1] for key in ended}:
            held = {cases[key] for key in members if cases[key][1] == device}
            going_on = [key for key, case in cases.items() if case in held]
            if _went_on_without(going_on, commit_rows[commit]):
                dropped |= {key for key in ended if cases[key][1] == device}
    return dropped


def _went_on_without(series_ids: list[int], last: Commit) -> bool:
    """Whether these were uploaded often and long enough since that commit."""
    points = _standing_points().filter(series__among=series_ids)
    if not points.filter(committed_at__gte=last.committed_at + ABSENT_FOR).exists():
        return False
    later = points.filter(committed_at__gt=last.committed_at)
    # One row at a time, since DISTINCT would read all the years since.
    for _ in range(ABSENT_FROM_UPLOADS):
        found = list(later.values("commit", "upload")[:1])
        if not found:
            return False
        later = later.exclude(**found[0])
    return True
