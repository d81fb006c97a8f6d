"""Fills in references whose manifests have now arrived."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from runs.actions.bulk import chunked, id_list, update
from runs.actions.tallies import recounting
from runs.models import (
    ComparisonGroup,
    Environment,
    Implementation,
    Operation,
    Protocol,
    Run,
    Workload,
)


def _named_by(target: Any, link: str) -> QuerySet[Any]:
    return target.objects.filter(manifest=OuterRef(f"{link}_digest"))


def _awaiting(model: Any, link: str, target: Any) -> QuerySet[Any]:
    return model.objects.filter(Exists(_named_by(target, link)), **{link: None})


def _link(model: Any, link: str, target: Any) -> list[int]:
    ids = list(_awaiting(model, link, target).values_list("id", flat=True))
    arrived = Subquery(_named_by(target, link).values("id"))
    model.objects.filter(id__in=id_list(ids)).update(**{link: arrived})
    return ids


def _link_workloads_to_groups() -> list[int]:
    ids = list(_awaiting(ComparisonGroup, "workload", Workload).values_list("id", flat=True))
    for chunk in chunked(ids):
        groups = list(ComparisonGroup.objects.filter(id__in=chunk))
        held = Workload.objects.in_bulk(
            {g.workload_digest for g in groups}, field_name="manifest_id"
        )
        rows = []
        for group in groups:
            workload = held[group.workload_digest]
            key = group.identity.comparison_key(workload.operation_digest, workload.correctness_key)
            rows.append({"id": group.id, "workload_id": workload.id, "key": key})
        update(ComparisonGroup, rows)
    return ids


def _through(model: Any, link: str, column: str) -> Subquery:
    return Subquery(model.objects.filter(id=OuterRef(link)).values(column))


def _ids(model: Any, **within: list[int]) -> list[int]:
    lookups = {f"{link}__in": id_list(ids) for link, ids in within.items()}
    return list(model.objects.filter(**lookups).values_list("id", flat=True))


def link_late_references() -> list[int]:
    """Returns the runs about which more is now known."""
    workloads = _link(Workload, "operation", Operation)
    implementations = _link(Implementation, "operation", Operation)
    groups = [
        *_ids(ComparisonGroup, workload=workloads),
        *_link_workloads_to_groups(),
        *_link(ComparisonGroup, "protocol", Protocol),
        *_link(ComparisonGroup, "environment", Environment),
    ]
    ComparisonGroup.objects.filter(id__in=id_list(groups)).update(
        operation=_through(Workload, "workload", "operation"),
        hardware=_through(Environment, "environment", "hardware"),
    )
    runs = sorted(
        {
            *_link(Run, "implementation", Implementation),
            *_ids(Run, implementation=implementations),
            *_ids(Run, group=groups),
        }
    )
    with recounting(runs):
        Run.objects.filter(id__in=id_list(runs)).update(
            operation=Coalesce(
                _through(ComparisonGroup, "group", "operation"),
                _through(Implementation, "implementation", "operation"),
            ),
            project=_through(Implementation, "implementation", "project"),
            hardware=_through(ComparisonGroup, "group", "hardware"),
        )
    return runs
