"""Questions to offer a newcomer, made from what the index holds."""

from runs.models import ComparisonGroup, Operation
from runs.policy.names import readable_name

LONGEST = 60


def example_questions(most: int = 4) -> list[str]:
    """The busiest operation of each family, or the benchmarks that runs name if none is stored."""
    busiest = Operation.objects.filter(run_count__gt=0).order_by("-run_count", "id")
    families: dict[str, tuple[int, str]] = {}
    for row_id, name, family in busiest.values_list("id", "name", "family")[:60]:
        if len(name) <= LONGEST:
            families.setdefault(family, (row_id, name))
    ranked = ComparisonGroup.objects.filter(listed_size__gt=0).order_by("id")
    questions = []
    for row_id, name in list(families.values())[:most]:
        for gpu in ranked.filter(operation=row_id).values_list("hardware__name", flat=True)[:1]:
            questions.append(_question(name, gpu))
    if len(questions) < most:
        loose = ranked.filter(operation=None).exclude(leader__benchmark="")
        for name, gpu in loose.values_list("leader__benchmark", "hardware__name")[: most * 3]:
            if len(name) <= LONGEST:
                questions.append(_question(readable_name(name), gpu))
    return list(dict.fromkeys(questions))[:most]


def _question(name: str, gpu: str | None) -> str:
    if not gpu:
        return name
    short = gpu.removeprefix("NVIDIA ").removeprefix("AMD ").removeprefix("Instinct ")
    return f"{name} on {short}"
