"""A withdrawal takes with it whatever only withdrawn runs name."""

from typing import Any, Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef, Q


def rows_of(model_name: str) -> Any:
    """For a model that is defined later, since it links to the one that asks."""
    return apps.get_model("runs", model_name).objects.all()


def only_withdrawn_name(*paths: str, serving_paths: tuple[str, ...] = ()) -> Q:
    """Each path leads from a run to the row. The search starts from the few withdrawn runs."""
    ways = [(rows_of("Run"), path) for path in paths]
    ways += [(rows_of("ServingRun"), path) for path in serving_paths]
    named_by_withdrawn, named_by_no_other = Q(), Q()
    for runs, path in ways:
        named_by_withdrawn |= Q(id__in=runs.hidden().values(path))
        named_by_no_other &= Q(~Exists(runs.public().filter(**{path: OuterRef("id")})))
    return named_by_withdrawn & named_by_no_other


class HideableQuerySet(models.QuerySet[Any]):
    """Of rows that runs name. One that no run names yet is public."""

    def hidden(self) -> Self:
        raise NotImplementedError

    def either(self, first: Q, second: Q) -> Self:
        """For a large table. Given `first | second`, PostgreSQL would read every row."""
        ids = self.model.objects.values("id")
        return self.filter(id__in=ids.filter(first).union(ids.filter(second), all=True))

    def public(self) -> Self:
        everything = self.model.objects.all()
        return self.exclude(id__in=everything.hidden().values("id"))
