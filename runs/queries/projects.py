"""Projects by their wins, in all or within a device or source."""

from django.db.models import QuerySet

from runs.models import Hardware, Project, Source, Win, WinCount
from runs.queries.lookup import find_by_slug
from runs.queries.run_list import find_hardware

MOST_WINS_FIRST = ("-clear", "-close", "-run_count", "project_id")
CLEAREST_FIRST = ("-clear", "-size", "group_id")


def scope_of(hardware: str, source: str) -> tuple[Hardware | None, Source | None]:
    """Raises NotFound."""
    return (
        find_hardware(hardware) if hardware else None,
        find_by_slug(Source, source) if source else None,
    )


def slugs_of(hardware: Hardware | None, source: Source | None) -> dict[str, str]:
    return {name: of.slug for name, of in (("hardware", hardware), ("source", source)) if of}


def win_counts(hardware: Hardware | None, source: Source | None) -> QuerySet[WinCount]:
    """Of each project with a run there. Page it by MOST_WINS_FIRST."""
    return WinCount.objects.filter(hardware=hardware, source=source).select_related("project")


def counts_of(
    project: Project, hardware: Hardware | None = None, source: Source | None = None
) -> tuple[WinCount, list[WinCount]]:
    """Within that device and source, and then for each pair of them that it has runs in."""
    counts = list(
        project.win_counts.select_related("hardware", "source").order_by(*MOST_WINS_FIRST)
    )
    nothing = WinCount(project=project, run_count=0, clear=0, close=0)
    asked = (each for each in counts if (each.hardware, each.source) == (hardware, source))
    return next(asked, nothing), [each for each in counts if each.hardware and each.source]


def wins_of(
    project: Project, hardware: Hardware | None = None, source: Source | None = None
) -> QuerySet[Win]:
    """Page it by CLEAREST_FIRST."""
    parts = ("operation", "workload", "hardware", "listed_leader__implementation")
    wins = Win.objects.filter(project=project).select_related(
        "rival", *(f"group__{p}" for p in parts)
    )
    wins = wins.filter(group__hardware=hardware) if hardware else wins
    return wins.filter(group__listed_leader__source=source) if source else wins
