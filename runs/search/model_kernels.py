"""For each operation of a model, the kernels to pick from on one GPU at about one token count."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models.functions import Lower

from runs.models import ComparisonGroup, Hardware, Implementation, Operation, Run
from runs.models.implementation import has_public_code
from runs.models.summaries import Coverage
from runs.policy.licenses import is_permissive
from runs.policy.tokens import distance, tokens_in
from runs.queries import directory
from runs.queries.operations import MOST_NAMESAKES, MOST_RUNS_FIRST
from runs.queries.run_list import find_hardware
from runs.search.cases import best_usable_run

DEFAULT_TOKENS = 2048
MOST_TOKENS = 10**9
MOST_OPERATIONS = 200


@dataclass
class Pick:
    """Both runs are of one group. `tokens` is None for a suite, or where the axes do not say."""

    operation: Operation
    tokens: int | None
    fastest: Run
    usable: Run | None

    @property
    def group(self) -> ComparisonGroup:
        return self.fastest.group


@dataclass
class Entry:
    operation: Operation
    pick: Pick | None
    # Other sources' definitions of the same name, on the same GPU. Never comparable.
    namesakes: list[Pick]
    other_hardware: list[Hardware]


@dataclass
class ModelKernels:
    slug: str
    tokens: int
    hardware: Hardware | None
    # Each device with a ranked result, and for how many of the operations; the best covered first.
    choices: list[tuple[Hardware, int]]
    entries: list[Entry] = field(default_factory=list)
    has_more: bool = False

    @property
    def measured(self) -> list[Entry]:
        """Single cases before suites."""
        entries = [entry for entry in self.entries if entry.pick]
        return sorted(entries, key=lambda entry: bool(entry.pick and entry.pick.tokens is None))

    @property
    def unmeasured(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.pick]

    @property
    def usable_count(self) -> int:
        return sum(bool(entry.pick and entry.pick.usable) for entry in self.entries)


def _nearest_groups(ids: list[int], hardware: Hardware, wanted: int) -> dict[int, int | None]:
    """One group of each operation, with its tokens. Of equally near ones, the most contested."""
    groups = ComparisonGroup.objects.filter(
        operation__among=ids, hardware=hardware, listed_size__gt=0
    )
    columns = ("operation", "id", "listed_size", "listed_share")
    rows = groups.values_list(*columns, "workload__axes", "workload__is_suite")
    best: dict[int, tuple[Any, ...]] = {}
    for operation, group, size, share, axes, is_suite in rows.iterator():
        tokens = tokens_in(axes)
        order = (distance(tokens, wanted), is_suite, -size, -(share or 0), group, tokens)
        best[operation] = min(best.get(operation, order), order)
    return {group: tokens for *_, group, tokens in best.values()}


def _picks(operations: list[Operation], hardware: Hardware, wanted: int) -> dict[int, Pick]:
    by_id = {operation.id: operation for operation in operations}
    nearest = _nearest_groups(list(by_id), hardware, wanted)
    public = Implementation.objects.filter(operation__among=by_id, **has_public_code())
    stated = public.values_list("code_license")
    permissive = [name for (name,) in stated.distinct() if is_permissive(name)]
    groups = ComparisonGroup.objects.filter(id__among=nearest)
    best_usable = best_usable_run(permissive, {"unlisted": False})
    rows = list(groups.values_list("id", "operation", "listed_leader", best_usable))
    runs = Run.objects.with_setup().in_bulk({run for row in rows for run in row[2:] if run})
    return {
        operation: Pick(by_id[operation], nearest[group], runs[leader], runs.get(usable))
        for group, operation, leader, usable in rows
    }


def _namesakes(operations: list[Any]) -> list[Any]:
    others = Operation.objects.annotate(folded=Lower("name")).filter(
        folded__in={operation.folded for operation in operations}, run_count__gt=0
    )
    others = others.exclude(id__among=[operation.id for operation in operations])
    return list(others.order_by(*MOST_RUNS_FIRST)[:MOST_NAMESAKES])


def model_kernels(slug: str, hardware: str = "", tokens: int | None = None) -> ModelKernels:
    """On the best covered device, unless one is named. Raises NotFound."""
    tagged = directory.tagged_operations(slug).annotate(folded=Lower("name"))
    found = list(tagged.order_by("folded", "id")[: MOST_OPERATIONS + 1])
    operations, devices = found[:MOST_OPERATIONS], defaultdict(list)
    covered = Coverage.objects.filter(operation__among=[each.id for each in operations])
    for row in covered.select_related("hardware").order_by("hardware_id"):
        devices[row.operation_id].append(row.hardware)
    counts = Counter(device for each in devices.values() for device in each)
    choices = sorted(counts.items(), key=lambda choice: (-choice[1], choice[0].name))
    best_covered = choices[0][0] if choices else None
    chosen = find_hardware(hardware) if hardware else best_covered
    answer = ModelKernels(slug, tokens or DEFAULT_TOKENS, chosen, choices)
    answer.has_more = len(found) > len(operations)
    others = _namesakes(operations)
    picks = _picks(operations + others, chosen, answer.tokens) if chosen else {}
    for operation in operations:
        pick = picks.get(operation.id)
        alike = (picks.get(other.id) for other in others if other.folded == operation.folded)
        # Within one source, a second definition of a name is at another model's sizes.
        own_source = pick.fastest.source_id if pick else None
        namesakes = [each for each in alike if each and each.fastest.source_id != own_source]
        elsewhere = [device for device in devices[operation.id] if device != chosen]
        answer.entries.append(Entry(operation, pick, namesakes, elsewhere))
    return answer
