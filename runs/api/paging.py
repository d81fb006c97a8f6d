from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from django.conf import settings
from django.db.models import QuerySet
from ninja import Field, Schema

from runs.queries.paging import page_of
from runs.tables.shape import Json, Shape
from runs.tables.table import Table

_MOST = settings.LIMITS.api_page_rows


class Paged(Shape):
    nextCursor: str | None = Field(description="Pass it as `cursor`. Null on the last page.")


class Paging(Schema):
    limit: Annotated[int, Field(ge=1, le=_MOST)] = min(100, _MOST)
    cursor: Annotated[str, Field(description="The `nextCursor` of the page before.")] = ""

    def page(self, key: str, table: Table) -> Json:
        """A Paged, with the table's rows under `key`."""
        table.filters.insist()
        page = table.page(self.limit, after=self.cursor)
        return {key: page.rows, "nextCursor": page.next}

    def page_of_list(self, key: str, rows: QuerySet[Any], order: Sequence[str]) -> Json:
        """For a list that only the API gives as data."""
        page = page_of(rows, order, after=self.cursor, size=self.limit)
        return {key: page.rows, "nextCursor": page.next}


class Listing(Paging):
    """For lists that the site orders by a count, which moves as runs arrive."""

    sort: Annotated[
        Literal["added", "top"],
        Field(description="`added` never skips or repeats a row. `top` is the site's order."),
    ] = "added"

    def page(self, key: str, table: Table) -> Json:
        if self.sort == "added":
            table = replace(table, order=table.steady_order)
        return super().page(key, table)
