from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema

from runs.api.serializers import Json
from runs.queries.paging import page_of

_MOST = settings.LIMITS.api_page_rows


class Paging(Schema):
    limit: Annotated[int, Field(ge=1, le=_MOST)] = min(100, _MOST)
    cursor: Annotated[str, Field(description="The `nextCursor` of the page before.")] = ""

    def page(
        self,
        request: HttpRequest,
        key: str,
        rows: QuerySet[Any],
        order: Sequence[str],
        as_json: Callable[[HttpRequest, Any], Json],
    ) -> Json:
        page = page_of(rows, order, after=self.cursor, size=self.limit)
        return {key: [as_json(request, row) for row in page.rows], "nextCursor": page.next}


class Listing(Paging):
    """For lists that the site orders by a count, which moves as runs arrive."""

    sort: Annotated[
        Literal["added", "top"],
        Field(description="`added` never skips or repeats a row. `top` is the site's order."),
    ] = "added"

    def order(self, top: Sequence[str], added: str = "pk") -> Sequence[str]:
        return top if self.sort == "top" else (added,)
