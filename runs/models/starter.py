"""The starter data, which makes way once a site has data of its own."""

from runs.models.imports import Import
from runs.models.run import Run
from runs.policy import measuring

STARTER_LABEL = "starter data"


def holds_only_starter_data() -> bool:
    # The first other run settles it. Starting from imports, PostgreSQL may read every run.
    starters = Import.objects.filter(label=STARTER_LABEL)
    return not Run.objects.listed().exclude(batch__in=starters).exists()


def outgrown_examples() -> list[int]:
    """The ids of its CPU examples, which head no list that has real results."""
    starters = list(Import.objects.filter(label__startswith=STARTER_LABEL).only("id"))
    # Those that earlier releases stored were measured with pytest-benchmark.
    tools = (measuring.SOURCE, "pytest-benchmark")
    examples = Run.objects.filter(
        batch__in=starters, hardware__architecture="cpu", source__slug__in=tools
    )
    return [] if holds_only_starter_data() else list(examples.values_list("id", flat=True))
