"""What is shown about a comparison group."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from runs.actions.bulk import id_list
from runs.models import ComparisonGroup, Run, Standing
from runs.models.group import BEST_FIRST, placed_between
from runs.models.prepared import prepared
from runs.models.run import SET_ASIDE, RunQuerySet
from runs.policy.groups import NO_METRIC
from runs.queries.lookup import NotFound, find_group

ORDERS = {
    "rank": tuple(f"standing__{column}" for column in BEST_FIRST),
    "-rank": tuple(f"-standing__{column}" for column in BEST_FIRST),
    "observed": ("observed_at", "id"),
    "-observed": ("-observed_at", "-id"),
    "source": ("-source_score", "id"),
}
# How far down the source's own board places are worked out.
MOST_SOURCE_PLACES = 1000
MOST_OTHER_GROUPS = 12
MOST_PLACED = 12
_HAS_LISTED_RUN = Exists(Run.objects.listed().filter(group=OuterRef("id")))


def listed_groups() -> QuerySet[ComparisonGroup]:
    """A group all of whose runs were withdrawn goes with them."""
    return ComparisonGroup.objects.filter(_HAS_LISTED_RUN)


def find_listed_group(key: str) -> ComparisonGroup:
    group = find_group(key)
    if not group.size and not listed_groups().filter(id=group.id).exists():
        raise NotFound("No comparison group has that key.")
    return group


def home_group(group: ComparisonGroup) -> ComparisonGroup:
    """Runs that measured nothing are shown with the group that shares their setup, if any."""
    if group.has_metric:
        return group
    measured = group.same_setup().filter(_HAS_LISTED_RUN).exclude(metric=NO_METRIC)
    return measured.order_by("-size", "id").first() or group


def ranked_runs(
    group: ComparisonGroup,
    order: str = "rank",
    *,
    text: str = "",
    evidence: int = 0,
    code: bool = False,
) -> RunQuerySet:
    runs = Run.objects.with_context().filter(standing__group=group)
    if "rank" not in order:
        runs = runs.filter(group=group)
    if order == "source":
        runs = runs.filter(source_score__isnull=False)
    if text:
        names = ("implementation__name", "project__name", "name", "external_id")
        runs = runs.filter(Q(*((f"{name}__icontains", text) for name in names), _connector=Q.OR))
    if code:
        runs = runs.filter(implementation__has_source=True)
    return runs.filter(evidence__gte=evidence) if evidence else runs


def unranked_runs(group: ComparisonGroup) -> RunQuerySet:
    """Its own, and the failed runs of the same setup that measured nothing."""
    shared = group.same_setup().filter(metric__in=[group.metric, NO_METRIC]).values("id")
    runs = Run.objects.listed().with_context().filter(group__in=shared)
    return runs.filter(SET_ASIDE) if group.size else runs


@prepared
def _other_groups(workload_digest: str, group_id: int) -> QuerySet[ComparisonGroup]:
    others = ComparisonGroup.objects.filter(workload_digest=workload_digest, size__gt=0)
    others = others.select_related("protocol", "environment", "hardware", "leader")
    others = others.defer("outline", "history")
    return others.exclude(id=group_id).order_by("-size", "id")[:MOST_OTHER_GROUPS]


def other_groups(group: ComparisonGroup) -> list[ComparisonGroup]:
    """The same workload under another protocol, environment or metric."""
    return _other_groups(group.workload_digest, group.id)


def what_differs(group: ComparisonGroup, other: ComparisonGroup) -> list[str]:
    same_device = group.hardware_id == other.hardware_id
    differs = {
        "hardware": not same_device,
        "environment": same_device and group.environment_digest != other.environment_digest,
        "protocol": group.protocol_digest != other.protocol_digest,
        "metric": group.has_metric and group.metric != other.metric,
    }
    return [name for name, applies in differs.items() if applies]


@dataclass(frozen=True)
class SourceOrder:
    """The order on the source's own board, where that goes by a score of its own."""

    places: dict[float, int]
    leader_id: int
    other_leader: bool

    def place_of(self, run: Run) -> int | None:
        return None if run.source_score is None else self.places.get(run.source_score)


def source_order(group: ComparisonGroup) -> SourceOrder | None:
    if not group.leader or group.leader.source_score is None:
        return None
    scored = Run.objects.filter(group=group, source_score__isnull=False, standing__isnull=False)
    rows: list[Any] = list(
        scored.order_by(*ORDERS["source"]).values_list("source_score", "standing__rank", "id")[
            :MOST_SOURCE_PLACES
        ]
    )
    if not rows:
        return None
    places = {score: n for n, score in enumerate(dict.fromkeys(row[0] for row in rows), 1)}
    rank, leader = min(row[1:] for row in rows if row[0] == rows[0][0])
    return SourceOrder(places, leader, rank != 1)


@prepared
def runs_placed(group_id: int, first: int, last: int) -> RunQuerySet:
    """Those at a few positions of the ranking, in its order."""
    runs = Run.objects.filter(placed_between(first, last, "standing__"), standing__group=group_id)
    runs = runs.select_related("implementation", "standing").order_by(*ORDERS["rank"])
    # Without a limit PostgreSQL expects thousands of rows from a large group, and scans every run.
    return runs[:MOST_PLACED]


def near_top(group_ids: Iterable[int], depth: int) -> QuerySet[Standing]:
    """The first few standings of each group, of runs whose implementation is held."""
    # Shown the ids, PostgreSQL expects most of a large group to qualify, and scans every run.
    groups = id_list(list(group_ids))
    return Standing.objects.filter(
        placed_between(1, depth), group__in=groups, run__implementation__isnull=False
    )


def rival_of(run: Run) -> Run | None:
    """Whom a ranked run is measured against: the leader, or for the leader the next in line."""
    if run.rank is None or run.group.size < 2:
        return None
    position = 2 if run.group.leader_id == run.id else 1
    return next(iter(runs_placed(run.group_id, position, position)), None)
