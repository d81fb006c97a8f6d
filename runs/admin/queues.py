"""The work that waits for a curator, as the admin home page lists it. Any app may add a queue."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from runs.admin.base import list_of

MOST_COUNTED = 99


class _Queue(NamedTuple):
    label: str
    model: type[Model]
    waiting: Callable[[], QuerySet[Any]]
    filters: dict[str, Any]


class Waiting(NamedTuple):
    label: str
    number: str
    url: str


_queues: list[_Queue] = []


def register_queue(
    label: str, model: type[Model], waiting: Callable[[], QuerySet[Any]], **filters: Any
) -> None:
    """An index should serve `waiting`. `filters` select the same rows in the model's list."""
    _queues.append(_Queue(label, model, waiting, filters))


def state_filter(
    choices: Iterable[tuple[str, Any]], rows_in: Callable[[Any, str], QuerySet[Any]]
) -> type[admin.SimpleListFilter]:
    """For a list whose waiting rows are not simply those with one stored state."""

    class Filter(admin.SimpleListFilter):
        title, parameter_name = "state", "state__exact"

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
            return list(choices)

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            state = self.value()
            return rows_in(queryset, state) if state else queryset

    return Filter


def queues_for(request: HttpRequest) -> Iterator[Waiting]:
    for label, model, waiting, filters in _queues:
        if admin.site.get_model_admin(model).has_view_permission(request):
            count = waiting().order_by()[: MOST_COUNTED + 1].count()
            number = f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count)
            yield Waiting(label, number, list_of(model, **filters))
