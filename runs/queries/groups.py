"""What is shown about a comparison group."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from runs.models import ComparisonGroup, Run, Standing
from runs.models.group import BEST_FIRST, BLOCK, placed_between
from runs.models.implementation import has_public_code
from runs.models.manifest import digest_span
from runs.models.run_queryset import SET_ASIDE, RunQuerySet
from runs.policy import caveats
from runs.policy.groups import NO_METRIC
from runs.policy.permalinks import parse_ref
from runs.queries.columns import named_result_columns
from runs.queries.lookup import NotFound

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
SEVERAL_GROUPS = "Several groups have a key that starts so. Give more digits."
_HAS_PUBLIC_RUN = Exists(Run.objects.public().filter(group=OuterRef("id")))
# The parts of queries that are the same for every request are built once.
_WITH_SETUP = ComparisonGroup.objects.defer("outline").select_related(
    "workload", "protocol", "environment", "operation", "hardware", "leader"
)
_LARGEST_IDS = (
    ComparisonGroup.objects.filter(size__gt=0).order_by("-size", "id").values_list("id", flat=True)
)
_PUBLIC = Run.objects.public()
_SET_ASIDE = _PUBLIC.filter(SET_ASIDE)
_PLACED = (
    Standing.objects.select_related("run__implementation")
    .only(
        *("rank", "position", *named_result_columns("run__")),
        # `run_labels` tells namesakes apart by these.
        *("run__project", "run__hardware", "run__implementation__revision"),
    )
    .order_by(*BEST_FIRST)
)


def listed_groups() -> QuerySet[ComparisonGroup]:
    """A group all of whose runs were withdrawn goes with them."""
    return ComparisonGroup.objects.filter(_HAS_PUBLIC_RUN)


def key_starts(digits: str) -> Q:
    span = digest_span(digits)
    return Q(key__range=span) | Q(provisional_key__range=span)


def find_listed_group(key: str) -> ComparisonGroup:
    """By its comparison key or its provisional one, or the first 8 or more digits of either."""
    digits, found = parse_ref(key), []
    if isinstance(digits, str):
        for group in _WITH_SETUP.filter(key_starts(digits)):
            if group.size or group.runs.public().exists():
                found.append(group)
    if not found:
        raise NotFound("No comparison group has that key.")
    if len(found) > 1:
        raise NotFound(SEVERAL_GROUPS)
    return found[0]


def home_group(group: ComparisonGroup) -> ComparisonGroup:
    """Runs that measured nothing are shown with the group that shares their setup, if any."""
    if group.has_metric:
        return group
    measured = group.same_setup().filter(_HAS_PUBLIC_RUN).exclude(metric=NO_METRIC)
    return measured.order_by("-size", "id").first() or group


def ranked_runs(
    group: ComparisonGroup,
    order: str = "rank",
    *,
    text: str = "",
    evidence: int = 0,
    code: bool = False,
    best_of_projects: bool = False,
) -> RunQuerySet:
    """With no links fetched, as a page and the API need different ones."""
    runs = Run.objects.filter(standing__group=group)
    if "rank" not in order:
        runs = runs.filter(group=group)
    if order == "source":
        runs = runs.filter(source_score__isnull=False)
    if text:
        runs = runs.filter(
            Q(implementation__name__icontains=text)
            | Q(project__name__icontains=text)
            | Q(name__icontains=text)
            | Q(external_id__icontains=text)
        )
    if code:
        runs = runs.filter(**has_public_code("implementation__"))
    if evidence:
        runs = runs.filter(evidence__gte=evidence)
    if best_of_projects:
        firsts = runs.values("project").annotate(first=Min("standing__position")).values("first")
        runs = runs.filter(standing__position__in=firsts)
    return runs


def with_names_only(ranked: RunQuerySet) -> RunQuerySet:
    """For a group's page, which shows less of each run's links than a file or the API does."""
    own = [field.name for field in Run._meta.concrete_fields]
    named = ("implementation__name", "project__name", "project__slug")
    linked = ranked.select_related(None).select_related("standing", "implementation", "project")
    return linked.only(*own, *named, "standing__rank", "standing__position")


def unranked_runs(group: ComparisonGroup) -> RunQuerySet:
    """Its own, and the failed runs of the same setup that measured nothing."""
    shared = group.same_setup().filter(metric__in=[group.metric, NO_METRIC]).values("id")
    runs = _SET_ASIDE if group.size else _PUBLIC
    return runs.filter(group__in=shared)


def other_groups(group: ComparisonGroup) -> list[ComparisonGroup]:
    """The same workload under another protocol, environment or metric."""
    largest = _LARGEST_IDS.filter(workload_digest=group.workload_digest)[: MOST_OTHER_GROUPS + 1]
    ids = [each for each in largest if each != group.id][:MOST_OTHER_GROUPS]
    # Most groups have none, and asking costs a quarter of the join.
    if not ids:
        return []
    others = ComparisonGroup.objects.select_related("protocol", "environment", "hardware", "leader")
    stored = others.defer("outline", "history").in_bulk(ids)
    return [stored[each] for each in ids]


def what_differs(group: ComparisonGroup, other: ComparisonGroup) -> list[str]:
    same_device = group.hardware_id == other.hardware_id
    differs = {
        "hardware": not same_device,
        "environment": same_device and group.environment_digest != other.environment_digest,
        "protocol": group.protocol_digest != other.protocol_digest,
        "metric": group.has_metric and group.metric != other.metric,
    }
    return [name for name, applies in differs.items() if applies]


class Elsewhere(NamedTuple):
    group: ComparisonGroup
    differs_in: list[str]


def elsewhere(group: ComparisonGroup) -> list[Elsewhere]:
    return [Elsewhere(other, what_differs(group, other)) for other in other_groups(group)]


@dataclass(frozen=True)
class SourceOrder:
    """The order on the source's own board, where that goes by a score of its own."""

    places: dict[float, int]
    leader_id: int
    other_leader: bool

    @property
    def caveats(self) -> list[str]:
        return [caveats.source_order(self.other_leader)]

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


def _in_rank_order(group: ComparisonGroup, standings: Q, most: int) -> list[Run]:
    """With their standings, and what it takes to name them and give their results.

    Without a limit, PostgreSQL expects thousands of rows from a large group and scans every run.
    """
    runs = [standing.run for standing in _PLACED.filter(standings, group=group)[:most]]
    for run in runs:
        run.group = group
    return runs


def runs_placed(group: ComparisonGroup, positions: Collection[int]) -> list[Run]:
    """The runs at a few positions of the ranking, in its order."""
    blocks = {position // BLOCK for position in positions}
    return _in_rank_order(group, Q(block__in=blocks, position__in=positions), len(positions))


def best_rival(run: Run) -> Run | None:
    """The best run of another implementation in its group."""
    found = _in_rank_order(run.group, ~Q(run__implementation_digest=run.implementation_digest), 1)
    return found[0] if found else None


def near_top(group_ids: Collection[int], depth: int) -> QuerySet[Standing]:
    """The first few standings of each group, of runs whose implementation is stored.

    The limit leaves none out. As in `_in_rank_order`, it keeps PostgreSQL from scanning every run.
    """
    found = Standing.objects.filter(
        placed_between(1, depth), group__among=group_ids, run__implementation__isnull=False
    )
    return found[: len(group_ids) * depth]
