"""Lengthens a project's past with copies of its commits. Publishing them all is far slower."""

import hashlib
import os
import sys
from datetime import timedelta
from itertools import cycle
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kernelindex.settings")
django.setup()

from benchmarks.probes import settle  # noqa: E402
from runs.actions.writing import writing  # noqa: E402
from runs.db.bulk import ids_by, insert, prefer_indexes, refresh_statistics  # noqa: E402
from runs.derived import refresh  # noqa: E402
from runs.manifests.canonical import digest_of_bytes  # noqa: E402
from runs.models import Commit, Manifest, Point, Project, Run  # noqa: E402


class _Original:
    def __init__(self, commit: Commit) -> None:
        self.sha = commit.sha
        self.runs: list[Any] = list(Run.objects.filter(point__commit=commit).values())
        held = Manifest.objects.filter(digest__among=[run["manifest_id"] for run in self.runs])
        self.manifests: dict[str, Any] = {row["digest"]: row for row in held.values()}
        self.series = dict(commit.points.values_list("run", "series"))


def _copy(original: _Original, commit: Commit) -> None:
    runs = [dict(run) for run in original.runs]
    manifests = [dict(original.manifests[run["manifest_id"]]) for run in runs]
    owners = [original.series[run.pop("id")] for run in runs]
    for run, manifest in zip(runs, manifests, strict=True):
        manifest["canonical"] = manifest["canonical"].replace(original.sha, commit.sha)
        manifest["digest"] = run["manifest_id"] = digest_of_bytes(manifest["canonical"].encode())
        run["external_id"] = run["external_id"].replace(original.sha, commit.sha)
        run["origin"], run["historical"] = run["manifest_id"][-32:], True
    insert(Manifest, manifests)
    insert(Run, runs)
    ids = ids_by(Run, "manifest_id", (run["manifest_id"] for run in runs))
    place = {"commit_id": commit.id, "committed_at": commit.committed_at}
    pairs = zip(runs, owners, strict=True)
    insert(Point, [{"run_id": ids[r["manifest_id"]], "series_id": s, **place} for r, s in pairs])


def fill(slug: str, total: int) -> None:
    project = Project.objects.get(slug=slug)
    originals = [_Original(commit) for commit in project.commits.order_by("id")[:2]]
    oldest = project.commits.earliest("committed_at")
    with writing():
        prefer_indexes()
        for number, original in zip(range(total - project.commits.count()), cycle(originals)):
            at = oldest.committed_at - timedelta(hours=number + 1)
            sha = hashlib.sha1(at.isoformat().encode()).hexdigest()
            _copy(original, project.commits.create(branch=oldest.branch, sha=sha, committed_at=at))
        refresh(project.series.all())
        # As publishing that many commits would have.
        refresh_statistics()
    settle()


if __name__ == "__main__":
    fill(sys.argv[1], int(sys.argv[2]))
