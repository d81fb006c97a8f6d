"""Everything stored that can be recomputed. One function says what each part should be.

A writer calls `refresh` with what it changed. `verify` asks `differences`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet

from runs.db.bulk import CHUNK, chunked, pages
from runs.derived import (
    availability,
    boards,
    history,
    links,
    listing,
    ranks,
    same_work,
    serving_ranks,
    stated,
    steps,
    summaries,
    trust,
    uploads,
    wins,
)
from runs.derived.expected import Expected
from runs.models import (
    ComparisonGroup,
    Hardware,
    Implementation,
    Operation,
    Point,
    Project,
    Protocol,
    Run,
    Series,
    ServingConfiguration,
    ServingGroup,
    ServingRun,
    Source,
    Workload,
)

_ALL = 2**31 - 1
# Each call of a step costs a dozen queries, and reads again the manifests that its rows share.
_IDS_A_CALL = 3000


class Step(NamedTuple):
    subject: Any
    # Takes ids of the subject: a set, since a queryset's filter inspects each item of a list.
    # Each thing that it yields is stored before it goes on.
    derive: Callable[[set[int]], Iterator[Expected]]
    # The subject's relations that later steps must look at.
    affects: tuple[str, ...] = ()
    # Whether it takes all ids in one call, because many of them lead to the same rows.
    at_once: bool = False


# Each reads only what those before it have settled.
STEPS = (
    Step(Workload, links.of_workloads, ("groups",)),
    Step(Workload, same_work.of_workloads),
    Step(Implementation, availability.of_implementations),
    Step(Implementation, links.of_implementations, ("runs",)),
    Step(ComparisonGroup, links.of_groups, ("runs",)),
    Step(Run, links.of_runs),
    Step(Run, listing.of_runs),
    Step(Run, trust.of_runs, ("point",)),
    Step(Point, steps.of_points, ("series",), at_once=True),
    Step(Series, steps.of_series),
    Step(Series, history.of_series, ("project",)),
    Step(Project, uploads.of_projects),
    Step(Run, history.of_runs, ("group", "operation", "project", "hardware", "source")),
    Step(ComparisonGroup, ranks.of_groups),
    Step(ComparisonGroup, wins.of_groups),
    Step(Operation, summaries.of_operations),
    Step(Project, summaries.of_projects),
    Step(Project, wins.of_projects),
    Step(Source, summaries.of_sources),
    Step(ServingRun, serving_ranks.of_runs, ("group",)),
    Step(ServingGroup, serving_ranks.devices_of_groups, ("hardware",)),
    Step(ServingGroup, serving_ranks.of_groups),
    Step(Hardware, summaries.of_hardware),
    Step(ComparisonGroup, boards.of_groups, at_once=True),
)
# What a manifest alone decides is written with it, and only new rules change it.
_STATED = (
    Step(Operation, stated.of_operations),
    Step(Workload, stated.of_workloads),
    Step(Implementation, stated.of_implementations),
    Step(Protocol, stated.of_protocols),
    Step(Run, stated.of_runs),
    Step(ServingConfiguration, serving_ranks.of_configurations),
)
# A row that changes alters the sums of whatever it pointed at, before and after.
_SUMMED: dict[str, Any] = {
    "operation_id": Operation,
    "project_id": Project,
    "hardware_id": Hardware,
}
# So it is with the run that stands for a series.
_SUMMED |= {"ranked_id": Run}


def refresh(*changed: QuerySet[Any]) -> None:
    """Brings all that follows from these rows up to date. Call it inside `writing()`."""
    stale: dict[Any, set[Any]] = defaultdict(set)
    for rows in changed:
        stale[rows.model].update(rows.values_list("pk", flat=True).iterator())
    for subject, derive, affects, at_once in STEPS:
        for chunk in chunked(sorted(stale[subject] - {None}), _ALL if at_once else _IDS_A_CALL):
            ids = set(chunk)
            for expected in derive(ids):
                for row in expected.store():
                    for link, model in _SUMMED.items():
                        stale[model].add(row.get(link))
            if affects:
                related = subject.objects.filter(pk__among=ids).values_list(*affects).distinct()
                for name, keys in zip(affects, zip(*related, strict=True), strict=False):
                    stale[subject._meta.get_field(name).related_model].update(keys)


def _everything() -> Iterator[Expected]:
    for subject, derive, _, at_once in (*_STATED, *STEPS):
        for page in pages(subject.objects.values("pk"), _ALL if at_once else CHUNK):
            yield from derive({row["pk"] for row in page})


def refresh_everything() -> None:
    """For when the rules themselves have changed. Call it inside `writing()`."""
    for expected in _everything():
        expected.store()


def differences() -> Iterator[str]:
    for expected in _everything():
        yield from expected.differences()
