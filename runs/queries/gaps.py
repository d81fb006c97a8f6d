"""Where work on a device would pay: far from its limit, or never measured."""

from django.db.models import Exists, F, OuterRef, Prefetch, QuerySet
from django.db.models.functions import Lower

from runs.models import ComparisonGroup, Hardware, Operation, OperationTag
from runs.models.summaries import Coverage
from runs.policy.floors import LAUNCH_NS

# Nearer to a launch than this, a low share says little about the kernel.
LEAST_FLOOR_NS = 5 * LAUNCH_NS
MOST_GAINS = 8
MOST_DRAWN = 200
_MOST_READ = 1000


def _with_share(hardware: Hardware) -> QuerySet[ComparisonGroup]:
    return ComparisonGroup.objects.filter(hardware=hardware, listed_share__isnull=False)


def most_to_gain(hardware: Hardware) -> list[ComparisonGroup]:
    """Each operation's case with the lowest share, unless another set-up does better on it."""
    better = ComparisonGroup.objects.filter(workload_digest=OuterRef("workload_digest")).alias(
        # The sums keep a planner from the index of shares, which would hold most of the device.
        device=F("hardware") + 0,
        share=F("listed_share") + 0,
    )
    groups = _with_share(hardware).filter(
        ~Exists(better.filter(device=hardware.id, share__gt=OuterRef("listed_share"))),
        floor_facts__nanoseconds__gte=LEAST_FLOOR_NS,
        listed_share__lt=1,
    )
    lowest: dict[int, int] = {}
    rows = groups.order_by("listed_share", "id").values_list("operation", "id")
    for operation, group in rows[:_MOST_READ].iterator(chunk_size=50):
        lowest.setdefault(operation, group)
        if len(lowest) == MOST_GAINS:
            break
    found = ComparisonGroup.objects.select_related(
        "workload", "operation", "listed_leader__implementation"
    ).in_bulk(lowest.values())
    return [found[group] for group in lowest.values()]


def groups_to_draw(hardware: Hardware) -> list[ComparisonGroup]:
    """A fair sample where there are many, since keys are hashes."""
    ids = _with_share(hardware).order_by("provisional_key").values("id")[:MOST_DRAWN]
    rows = ComparisonGroup.objects.filter(id__in=ids).order_by("id").select_related("workload")
    wanted = ("key", "provisional_key", "floor_facts", "listed_share", "workload__summary")
    named = rows.only(*wanted).annotate(operation_name=F("operation__name"))
    groups: list[ComparisonGroup] = list(named)
    for group in groups:
        group.hardware = hardware
    return groups


def unmeasured_on(hardware: Hardware) -> QuerySet[Operation]:
    """No operation of their name has a ranked result on it. Page it by MOST_RUNS_FIRST."""
    namesakes = Operation.objects.alias(folded=Lower("name")).filter(
        Exists(Coverage.objects.filter(operation=OuterRef("id"), hardware=hardware)),
        folded=Lower(OuterRef("name")),
    )
    operations = Operation.objects.filter(~Exists(namesakes), is_listed=True)
    tags = Prefetch("tags", OperationTag.objects.listed())
    return operations.prefetch_related(tags, "coverage__hardware")
