"""A table as one request asks for it, and the form that reads what was asked."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from django.core.exceptions import BadRequest
from django.http import QueryDict
from pydantic import BaseModel, PrivateAttr, ValidationError, model_validator

from runs.queries.paging import Page, page_of
from runs.tables.column import Column, Source


class Filters(BaseModel):
    """A table's parameters. The API takes it as a route's query, and a page calls `read`."""

    _ignored: dict[str, str] = PrivateAttr(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A browser sends the fields that were left empty too."""
        stripped = {name: str(value).strip() for name, value in given.items() if value is not None}
        return {name: text for name, text in stripped.items() if text}

    @classmethod
    def read(cls, query: QueryDict) -> Self:
        """Goes on without the values that are wrong, so that a page can show and name them."""
        given = query.dict()
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            wrong = {
                str(error["loc"][0]): error["msg"].removeprefix("Value error, ")
                for error in failure.errors()
            }
        filters = cls.model_validate({name: given[name] for name in given if name not in wrong})
        for name, why in wrong.items():
            filters.ignore(name, why)
        return filters

    def ignore(self, name: str, why: str) -> None:
        setattr(self, name, type(self).model_fields[name].default)
        self._ignored[name] = why

    @property
    def ignored(self) -> dict[str, str]:
        return self._ignored

    def insist(self) -> None:
        """A file or JSON has no place to say that a filter was ignored, so it is refused."""
        if self.ignored:
            raise BadRequest(" ".join(f"{name}: {why}." for name, why in self.ignored.items()))

    @property
    def chosen(self) -> dict[str, Any]:
        """What an address must say to ask for the same."""
        return self.model_dump(exclude_defaults=True)


@dataclass
class Table:
    # What a file of it is called.
    name: str
    columns: Sequence[Column]
    # A queryset with its `order`, or else a list.
    rows: Any
    # Columns that are never null, and together unique.
    order: Sequence[str] = ()
    _: KW_ONLY
    filters: Filters = field(default_factory=Filters)
    # Where `order` goes by a count that moves: one that does not, which the API takes by default.
    steady_order: Sequence[str] = ()
    caveats: Sequence[str] = ()
    # Leads from a row to its run, if it has one. Files add the figures that its source states.
    run: Source | None = None
    # Turns what the query gives for one page into the rows that the columns read.
    complete: Callable[[list[Any]], list[Any]] = list

    def page(self, size: int, *, after: str = "", before: str = "") -> Page:
        """Raises BadCursor."""
        page = page_of(self.rows, self.order, after=after, before=before, size=size)
        return replace(page, rows=self.complete(page.rows))

    @property
    def page_columns(self) -> list[Column]:
        return [column for column in self.columns if column.page]
