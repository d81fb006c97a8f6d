"""Files an upload's runs in their series."""

from django.db.models import Max, Q

from runs.db.bulk import ids_by, insert, update
from runs.derived.cases import MeasuredCase
from runs.history.actions.joining import holders_at, join_likely_renames
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.models import Commit, Environment, Import, Point, Project, Protocol, Series, Workload
from runs.policy.renames import rename_text
from runs.policy.series import Identity

_MOST_TOLD = 5


def add_to_series(
    cases: dict[Identity, MeasuredCase], commit: Commit, batch: Import, bundle: Bundle
) -> list[str]:
    """Returns what the job should be told. The caller refreshes the batch's runs."""
    series, new = _series_ids(cases, commit.project, commit.branch)
    holders = holders_at(commit, series.values(), actor=batch.actor)
    added = dict(batch.runs.values_list("manifest", "id"))
    upload = (commit.points.aggregate(last=Max("upload"))["last"] or 0) + 1
    points = []
    for identity, case in cases.items():
        own = series[identity]
        place = {
            "series_id": holders.get(own, own),
            "former_id": own if own in holders else None,
            "commit_id": commit.id,
            "committed_at": commit.committed_at,
            "upload": upload,
        }
        points += [place | {"run_id": added[r.digest]} for r in case.runs if r.digest in added]
    insert(Point, points)
    _note_repeats(commit, upload, bundle)
    uploaded = {holders.get(own, own) for own in series.values()}
    pasts = join_likely_renames(commit, uploaded, new, is_narrowed=bool(bundle.options.only))
    renames = sorted({rename_text(past.kernel, now.kernel) for now, past in pasts.items()})
    return [
        f"Joined to its past as a likely rename ({rename}). Maintainers can undo that."
        for rename in renames[:_MOST_TOLD]
    ]


def _note_repeats(commit: Commit, upload: int, bundle: Bundle) -> None:
    """Two jobs may send an equal row, which is then one run and a part of both their shares."""
    sent = list(bundle.each(kinds.RUN))
    same = Q(run__manifest__among=[entry.manifest.digest for entry in sent])
    same |= Q(run__origin__among={entry.details.origin for entry in sent} - {""})
    repeated = commit.points.filter(same).exclude(upload=upload)
    rows = repeated.values_list("run", "later_uploads")
    update(Point, [{"run_id": run, "later_uploads": [*later, upload]} for run, later in rows])


def _series_ids(
    cases: dict[Identity, MeasuredCase], project: Project, branch: str
) -> tuple[dict[Identity, int], set[int]]:
    """Creates those that are missing, and returns the ids of those too."""
    keys = {identity: identity.key_on(branch) for identity in cases}
    stored = project.series.filter(key__among=keys.values()).values_list("key", "id")
    held = dict(stored)
    missing = {identity: cases[identity] for identity, key in keys.items() if key not in held}
    links = {
        part: ids_by(model, "manifest_id", (getattr(c, part).digest for c in missing.values()))
        for part, model in (
            ("workload", Workload),
            ("protocol", Protocol),
            ("environment", Environment),
        )
    }
    rows = [
        {"project_id": project.id, "branch": branch, "implementation": case.implementation}
        | {"key": keys[identity], "case_key": identity.case_key, "metric": identity.metric}
        | {f"{part}_id": found[getattr(case, part).digest] for part, found in links.items()}
        for identity, case in missing.items()
    ]
    insert(Series, rows)
    held = dict(stored.all())
    ids = {identity: held[key] for identity, key in keys.items()}
    return ids, {ids[identity] for identity in missing}
