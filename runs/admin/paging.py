"""Admin lists that cost the same in a table of any size: no count, no page numbers."""

from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from runs.queries.paging import BadCursor, backwards, beyond, page_of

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
        order, cursor = self.model_admin.ordering, request.GET.get(CURSOR)
        try:
            rest = beyond(self.model, order, cursor) if cursor else Q()
        except BadCursor as error:
            raise IncorrectLookupParameters from error
        rows, edge = self.queryset.filter(rest), None
        if self._would_scan():
            keys = self.root_queryset.filter(rest).order_by(*order).values_list("pk", flat=True)
            if len(ends := list(keys[WINDOW - 1 : WINDOW + 1])) == 2:
                edge, outside = ends
                rows = rows.filter(beyond(self.model, backwards(order), outside))
        page = page_of(rows, order, size=self.list_per_page)
        self.result_list, self.result_count = page.rows, len(page.rows)
        onward = page.next or edge
        self.next_url = "" if onward is None else self.get_query_string({CURSOR: onward})
        self.first_url = self.get_query_string() if cursor else ""
        self.rows_searched = WINDOW if edge is not None and not page.next else 0
        self.show_admin_actions = True
        self.show_full_result_count = self.can_show_all = self.multi_page = False
        # Equal, so that the search box does not present one page's rows as a total.
        self.full_result_count = self.result_count

    def _would_scan(self) -> bool:
        if term := self.query.strip():
            return self.model_admin.exact_matches(self.root_queryset, term) is None
        return not set(self.get_filters_params()) <= set(self.model_admin.indexed_filters)
