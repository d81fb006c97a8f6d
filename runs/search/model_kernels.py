"""For each operation of a model, the kernels to pick from on one GPU at about one token count."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse

from runs.models import Hardware, Operation
from runs.models.summaries import Coverage
from runs.policy import caveats
from runs.policy.baselines import Verdict, verdicts_text
from runs.policy.model_names import model_name
from runs.queries import directory
from runs.queries.operations import MOST_NAMESAKES, MOST_RUNS_FIRST
from runs.queries.reproduction import challenge_of, problems_of
from runs.queries.run_list import find_hardware
from runs.search.model_picks import Pick, picks_of

DEFAULT_TOKENS = 2048
MOST_TOKENS = 10**9
MOST_OPERATIONS = 200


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
    def name(self) -> str:
        return model_name(self.slug)

    @property
    def address(self) -> str:
        """Of its page, with the device and the tokens stated even where they are the defaults."""
        query = {"hardware": self.hardware.slug if self.hardware else "", "tokens": self.tokens}
        return reverse("model", args=[self.slug], query=query)

    @cached_property
    def picks(self) -> list[Pick]:
        return [entry.pick for entry in self.measured if entry.pick]

    @cached_property
    def measured(self) -> list[Entry]:
        return sorted((entry for entry in self.entries if entry.pick), key=_order)

    @property
    def unmeasured(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.pick]

    @property
    def usable_count(self) -> int:
        return sum(bool(pick.usable) for pick in self.picks)

    @property
    def summary(self) -> str:
        return verdicts_text([pick.verdict for pick in self.picks])

    @property
    def caveats(self) -> list[str]:
        found = [caveats.SEPARATE_OPERATIONS]
        far = sum(bool(pick.far_text) for pick in self.picks)
        if far:
            found.append(caveats.far_cases(far, self.tokens))
        if self.has_more:
            found.append(caveats.ONLY_FIRST_OPERATIONS)
        return found

    def add_challenges(self, server: str) -> None:
        """Wherever the baseline is the fastest. `server` is the site's own address."""
        picks = [pick for pick in self.picks if pick.fastest == pick.baseline]
        problems = problems_of([pick.fastest for pick in picks])
        for pick, problem in zip(picks, problems, strict=True):
            pick.challenge = challenge_of(problem, [pick.group], server)


def _order(entry: Entry) -> tuple[bool, bool, bool]:
    """Near cases, far ones, then those with no token count. In each, the gains come first."""
    pick = entry.pick
    assert pick
    return pick.tokens is None, bool(pick.far_text), pick.verdict != Verdict.BEATEN


def _namesakes(operations: list[Any]) -> list[Any]:
    named = Q(folded__in={operation.folded for operation in operations})
    joined = Q(join_key__among={operation.join_key for operation in operations} - {""})
    others = Operation.objects.annotate(folded=Lower("name")).filter(
        named | joined, run_count__gt=0
    )
    others = others.exclude(id__among=[operation.id for operation in operations])
    return list(others.order_by(*MOST_RUNS_FIRST)[:MOST_NAMESAKES])


def _is_namesake(one: Any, other: Any) -> bool:
    """A curator's joining or parting overrules the names."""
    if one.join_key and one.join_key == other.join_key:
        return True
    return one.folded == other.folded and not (one.is_apart or other.is_apart)


def model_kernels(slug: str, hardware: str = "", tokens: int | None = None) -> ModelKernels:
    """On the best covered device, unless one is named. Raises NotFound if that is unknown."""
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
    picks = picks_of(operations + others, chosen, answer.tokens) if chosen else {}
    for operation in operations:
        pick = picks.get(operation.id)
        alike = (picks.get(other.id) for other in others if _is_namesake(operation, other))
        # Within one source, a second definition of a name is at another model's sizes.
        own_source = pick.fastest.source_id if pick else None
        namesakes = [each for each in alike if each and each.fastest.source_id != own_source]
        elsewhere = [device for device in devices[operation.id] if device != chosen]
        answer.entries.append(Entry(operation, pick, namesakes, elsewhere))
    return answer
