"""The groups that each project leads, and how many of those leads are real."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

from django.db.models import Count, OuterRef, QuerySet, Subquery

from runs.derived.expected import Expected
from runs.models import ComparisonGroup, Run, Standing, Win, WinCount
from runs.models.group import BEST_FIRST
from runs.policy.noise import DEFAULT_NOISE_BAND, Gap, Reading

_READING = ("value", "low", "high", "minimum", "maximum")


def of_groups(ids: set[int]) -> Iterator[Expected]:
    rivals: QuerySet[Standing] = Standing.objects.filter(
        group=OuterRef("id"), run__project__isnull=False, run__unlisted=False
    ).exclude(run__project=OuterRef("listed_leader__project"))
    shared = ComparisonGroup.objects.filter(id__among=ids, listed_size__gt=1)
    led = list(
        shared.filter(listed_leader__project__isnull=False)
        .annotate(rival=Subquery(rivals.order_by(*BEST_FIRST).values("run")[:1]))
        .values_list("id", "listed_size", "protocol__noise_band", "listed_leader", "rival")
    )
    contested = Run.objects.filter(id__among=[run for row in led if row[-1] for run in row[-2:]])
    runs = {
        run: (project, rank, Reading(*reading))
        for run, project, rank, *reading in contested.values_list(
            "id", "project", "standing__rank", *_READING
        )
    }
    rows = []
    for group, size, band, leader, rival in led:
        if rival and runs[rival][1] > runs[leader][1]:
            band = DEFAULT_NOISE_BAND if band is None else band
            gap = Gap.between(runs[leader][2], runs[rival][2], band)
            projects = {"project_id": runs[leader][0], "rival_id": runs[rival][0]}
            lead = {"ratio": gap.ratio, "clear": not gap.too_close}
            rows.append({"group_id": group, "size": size} | projects | lead)
    yield Expected(Win.objects.filter(group__among=ids), ("group_id",), rows)


def of_projects(ids: set[int]) -> Iterator[Expected]:
    counts: dict[tuple[int, int | None, int | None], Counter[str]] = defaultdict(Counter)

    def add(column: str, project: int, hardware: int | None, source: int, number: int) -> None:
        for within in product({hardware, None}, (source, None)):
            counts[project, *within][column] += number

    runs = Run.objects.current().uncorrected().filter(project__among=ids)
    for row in runs.values_list("project", "hardware", "source").annotate(Count("id")):
        add("run_count", *row)
    wins = Win.objects.filter(project__among=ids)
    where = ("project", "group__hardware", "group__listed_leader__source")
    for clear, *rest in wins.values_list("clear", *where).annotate(Count("pk")):
        add("clear" if clear else "close", *rest)
    key = ("project_id", "hardware_id", "source_id")
    rows = [
        dict(zip(key, within, strict=True)) | {n: of[n] for n in ("run_count", "clear", "close")}
        for within, of in counts.items()
    ]
    yield Expected(WinCount.objects.filter(project__among=ids), key, rows)
