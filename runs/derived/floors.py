"""What physics allows each group."""

from collections.abc import Iterable, Mapping

from runs.derived.expected import Expected, Row, columns
from runs.manifests.canonical import read_canonical
from runs.models import ComparisonGroup, Manifest, Operation
from runs.policy.floors import TimeFloor
from runs.policy.plausibility import Physics
from runs.policy.work import Definition


def definitions(digests: Iterable[str]) -> dict[str, Definition]:
    operations = Operation.objects.filter(manifest__among=set(digests)).select_related("manifest")
    return {operation.digest: operation.definition for operation in operations}


def physics_of(group_ids: Iterable[int]) -> dict[int, Physics]:
    stated = ("workload__manifest", "workload__bounds", "environment__manifest")
    groups = ComparisonGroup.objects.filter(id__among=group_ids)
    rows = list(groups.values_list("id", *stated, "workload__operation_digest"))
    named = Manifest.objects.filter(digest__among={digest for row in rows for digest in row[1::2]})
    specs = {d: read_canonical(t)["spec"] for d, t in named.values_list("digest", "canonical")}
    defined = definitions(row[4] for row in rows)
    return {
        group: Physics.of(specs.get(workload), bounds, specs.get(setup), defined.get(operation))
        for group, workload, bounds, setup, operation in rows
    }


def floors_of(physics: Mapping[int, Physics]) -> Expected:
    """The floors of these groups, by id."""
    facts = {key: each.time_floor.facts if each.time_floor else {} for key, each in physics.items()}
    return columns(ComparisonGroup, {key: {"floor_facts": each} for key, each in facts.items()})


def stored_floor(facts: Row) -> TimeFloor | None:
    try:
        return TimeFloor(**facts) if facts else None
    except TypeError:
        # Only in a damaged database, whose floor `verify` names by itself.
        return None
