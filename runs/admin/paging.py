"""Admin lists that cost the same in a table of any size: no count, no page numbers."""

from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest

CURSOR = "after"
# How many rows one request looks through when no index serves its search or filter.
WINDOW = 50_000


class KeysetChangeList(ChangeList):
    """For a FlatAdmin. The cursor is the primary key of the last row passed."""

    model_admin: Any

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        # Taken out, so that a new search or filter starts from the top.
        self.params.pop(CURSOR, None)
        self.filter_params.pop(CURSOR, None)
        return super().get_queryset(request, exclude_parameters)

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return list(self.model_admin.ordering)

    def get_results(self, request: HttpRequest) -> None:
        everything = self.root_queryset.order_by(*self.model_admin.ordering)
        rows, cursor, edge = self.queryset, request.GET.get(CURSOR), None
        if cursor:
            after = self._after(cursor)
            rows, everything = rows.filter(after), everything.filter(after)
        if self._would_scan():
            edge = next(iter(everything.values_list("pk", flat=True)[WINDOW - 1 : WINDOW]), None)
            if edge is not None:
                rows = rows.filter(self._up_to(edge))
        found = list(rows[: self.list_per_page + 1])
        self.result_list = found[: self.list_per_page]
        self.result_count = len(self.result_list)
        is_full = len(found) > self.list_per_page
        onward = self.result_list[-1].pk if is_full else edge
        self.next_url = "" if onward is None else self.get_query_string({CURSOR: onward})
        self.first_url = self.get_query_string() if cursor else ""
        self.rows_searched = WINDOW if edge is not None and not is_full else 0
        self.show_admin_actions = True
        self.show_full_result_count = self.can_show_all = self.multi_page = False
        # Equal, so that the search box does not present one page's rows as a total.
        self.full_result_count = self.result_count

    def _would_scan(self) -> bool:
        if term := self.query.strip():
            return self.model_admin.exact_matches(self.root_queryset, term) is None
        return not set(self.get_filters_params()) <= set(self.model_admin.indexed_filters)

    def _after(self, pk: Any) -> Q:
        return self._beyond(pk, forward=True, inclusive=False)

    def _up_to(self, pk: Any) -> Q:
        return self._beyond(pk, forward=False, inclusive=True)

    def _beyond(self, pk: Any, *, forward: bool, inclusive: bool) -> Q:
        """Written as a range on the first column, which is the form that an index can serve."""
        ordering = self.model_admin.ordering
        columns = [column.removeprefix("-") for column in ordering]
        try:
            values = self.root_queryset.values_list(*columns).get(pk=pk)
        except (ObjectDoesNotExist, ValueError, ValidationError) as error:
            raise IncorrectLookupParameters from error
        past = "lt" if ordering[0].startswith("-") == forward else "gt"
        *leading, (last, value) = zip(columns, values, strict=True)
        condition = Q(**{f"{last}__{past}{'e' if inclusive else ''}": value})
        for column, value in reversed(leading):
            strictly = Q(**{f"{column}__{past}": value})
            condition = Q(**{f"{column}__{past}e": value}) & (strictly | condition)
        return condition
