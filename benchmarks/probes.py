"""What a benchmark needs from inside a site. Run with a function's name, it prints JSON."""

import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kernelindex.settings")
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.utils import timezone  # noqa: E402
from django_tasks_db.models import DBTaskResult  # noqa: E402

from kernelindex.cli import collect_garbage_rarely  # noqa: E402
from runs import models  # noqa: E402
from runs.actions import corrections  # noqa: E402
from runs.actions.ingest import ingest  # noqa: E402
from runs.queries.dossier import Dossier  # noqa: E402
from runs.snapshots.actions import freeze  # noqa: E402
from runs.snapshots.freezable import table_at  # noqa: E402
from runs.suites.scoreboard import Scoreboard  # noqa: E402

dice = random.Random(1)


def _sample(rows: Any, count: int) -> list[Any]:
    ids = sorted(rows.values_list("pk", flat=True))
    chosen = dice.sample(ids, min(count, len(ids)))
    return list(map(rows.in_bulk(chosen).get, chosen))


def _question(run: models.Run) -> str:
    return quote(f"{run.operation_name} {run.hardware_name.split()[-1]}")


def _snapshots(addresses: list[str]) -> list[str]:
    account = User.objects.get_or_create(username="benchmark-reader")[0]
    return [freeze(table_at(each), account=account).get_absolute_url() for each in addresses]


def addresses(count: str) -> dict[str, list[str]]:
    """For each type of page, addresses; a spare parameter keeps a repeat out of the cache."""
    n, runs = int(count), models.Run.objects.with_context()
    some, ranked = _sample(runs, n), _sample(runs.filter(standing__position__gt=1), n)
    biggest = models.ComparisonGroup.objects.order_by("-size")[0]
    in_biggest = _sample(runs.filter(standing__group=biggest), n)
    largest = models.Operation.objects.order_by("-run_count")[0]
    used = {
        m: _sample(m.objects.filter(run_count__gt=0), n)
        for m in (models.Operation, models.Project, models.Hardware, models.Source)
    }
    tags = _sample(models.OperationTag.objects.filter(tag__startswith="model:"), n)
    boards = _sample(models.Board.objects.all(), n)
    pages = {
        "run": [run.get_absolute_url() for run in some],
        "run JSON": [f"/api/v1/runs/{run.hex}" for run in some],
        "compare": [f"/compare?run={r.hex}&run={r.group.leader.hex}" for r in ranked],
        "search": [f"/search?q={_question(run)}" for run in some],
        "operation": [row.get_absolute_url() for row in used[models.Operation]],
        "largest operation": [largest.get_absolute_url()],
        "group": [run.group.get_absolute_url() for run in ranked],
        "largest group, deep": [f"{biggest.get_absolute_url()}?after={r.id}" for r in in_biggest],
        "run in largest group": [run.get_absolute_url() for run in in_biggest],
        "implementation": [run.implementation.get_absolute_url() for run in some],
        "project": [row.get_absolute_url() for row in used[models.Project]],
        "GPU": [row.get_absolute_url() for row in used[models.Hardware]],
        "source": [row.get_absolute_url() for row in used[models.Source]],
        "model": [f"/models/{quote(tag.tag.removeprefix('model:'))}" for tag in tags],
        "model at a size": [
            f"/models/{quote(tag.tag.removeprefix('model:'))}?hardware=B200&tokens={2**power}"
            for power, tag in enumerate(tags[:14])
        ],
        "unmeasured": [f"{row.get_absolute_url()}/unmeasured" for row in used[models.Hardware]],
        "suites": ["/suites"],
        "scoreboard": [board.get_absolute_url() for board in boards],
        "scoreboard JSON": [f"/api/v1{board.get_absolute_url()}" for board in boards],
        "scoreboard, other baseline": [
            f"{board.get_absolute_url()}&baseline={offered[1].ref}"
            for board in boards
            if len(offered := Scoreboard(board).baselines()) > 1
        ],
        "system": [row.get_absolute_url() for row in _sample(models.BoardRow.objects.all(), n)],
        "two implementations": [
            f"/compare/implementations?a={r.implementation.slug}&b={r.group.leader.implementation.slug}"
            for r in ranked
        ],
        "projects, filtered": [
            f"/projects?hardware={run.hardware.slug}&source={run.source.slug}" for run in some
        ],
        "snapshot": _snapshots(
            [biggest.get_absolute_url(), *(r.group.get_absolute_url() for r in ranked[:9])]
        ),
        "home": ["/"],
        "indexes": ["/operations", "/projects", "/gpus", "/models", "/sources"],
        "records": [
            "/records",
            "/records.atom",
            *(f"/records?hardware={h.slug}" for h in used[models.Hardware]),
        ],
        "run list, deep": [f"/runs?after={run.id}" for run in some],
        "run list, filtered": [
            f"/runs?hardware={r.hardware.slug}&source={r.source.slug}&after={r.id}" for r in some
        ],
        "API list, deep": [f"/api/v1/runs?cursor={run.id}" for run in some],
        "admin home": ["/admin/"],
        "admin runs, deep": [f"/admin/runs/run/?after={run.id}" for run in some],
        "admin lists": [
            f"/admin/runs/{name}/"
            for name in (
                "manifest",
                "implementation",
                "workload",
                "comparisongroup",
                "operation",
                "flag",
            )
        ],
    }
    seen: Counter[str] = Counter()
    return {
        name: [_first_hit(paths[i % len(paths)], seen) for i in range(n)]
        for name, paths in pages.items()
    }


def _first_hit(path: str, seen: Counter[str]) -> str:
    seen[path] += 1
    # Admin is never cached, and is strict about parameters.
    if seen[path] == 1 or path.startswith("/admin/"):
        return path
    return f"{path}{'&' if '?' in path else '?'}_={seen[path]}"


def curator_cookie() -> str:
    client = Client()
    client.force_login(
        User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0]
    )
    return f"sessionid={client.cookies['sessionid'].value}"


def settle() -> None:
    """Puts off the export's build and does autovacuum's work, so neither runs while measuring."""
    DBTaskResult.objects.update(run_after=timezone.now() + timedelta(days=1))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def writes_in_biggest_group() -> dict[str, float]:
    """Seconds to publish a new leader, which moves every rank, and to retract it."""
    group = models.ComparisonGroup.objects.order_by("-size")[0]
    leader = models.Run.objects.with_setup().get(standing__group=group, standing__position=1)
    dossier, publishing, retracting = Dossier(leader).manifests, [], []
    for _ in range(5):
        dossier["run"]["spec"]["timing"]["latencyNs"]["mean"] -= 1
        dossier["run"]["spec"]["observedAt"] = f"{timezone.now():%Y-%m-%dT%H:%M:%S.%f}Z"
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "run.json").write_text(json.dumps(dossier))
            start = time.perf_counter()
            assert ingest([path], actor="benchmark").new["runs"] == 1
            publishing.append(time.perf_counter() - start)
        newest = models.Run.objects.filter(id=models.Run.objects.latest("id").id)
        start = time.perf_counter()
        assert corrections.retract(newest, actor="benchmark", reason="Synthetic") == 1
        retracting.append(time.perf_counter() - start)
    return {"size": group.size, "publish": median(publishing), "retract": median(retracting)}


if __name__ == "__main__":
    collect_garbage_rarely()
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
