"""Paging by key: a deep page costs what the first does, and new rows shift nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet

PAGE_ROWS = 50


class BadCursor(ValueError):
    pass


@dataclass(frozen=True)
class Page:
    """A cursor is the id of the row at the edge; None where there is nothing further."""

    rows: list[Any]
    previous: str | None
    next: str | None


def _past(order: Sequence[str], edge: Sequence[Any]) -> Q:
    name, direction = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    strictly = Q(**{f"{name}__{direction}": edge[0]})
    if len(order) == 1:
        return strictly
    # The first term alone bounds the index scan.
    return Q(**{f"{name}__{direction}e": edge[0]}) & (strictly | _past(order[1:], edge[1:]))


def _key(order: Sequence[str]) -> str:
    """Derived rows come and go, so a list of them in the order of a link is paged by that link."""
    return order[0].lstrip("-") if len(order) == 1 and order[0].endswith("_id") else "pk"


def backwards(order: Sequence[str]) -> list[str]:
    return [key[1:] if key.startswith("-") else f"-{key}" for key in order]


def beyond(model: type[Model], order: Sequence[str], cursor: str) -> Q:
    """The rows that follow the cursor in this order. Raises BadCursor."""
    edge = None
    if _key(order) == "pk":
        with suppress(ValueError, ValidationError, OverflowError):
            columns = [key.lstrip("-") for key in order]
            edge = model._default_manager.filter(pk=cursor).values_list(*columns).first()
    elif re.fullmatch(r"[0-9]{1,18}", cursor):
        edge = (int(cursor),)
    if edge is None or None in edge:
        raise BadCursor("That cursor does not belong to this list.")
    return _past(order, edge)


def page_of(
    rows: QuerySet[Any],
    order: Sequence[str],
    *,
    after: str = "",
    before: str = "",
    size: int = PAGE_ROWS,
) -> Page:
    """`order` names columns that are never null and together unique. Raises BadCursor."""
    if before:
        order = backwards(order)
    if cursor := before or after:
        rows = rows.filter(beyond(rows.model, order, cursor))
    found = list(rows.order_by(*order)[: size + 1])
    shown = found[:size]
    onward = str(getattr(shown[-1], _key(order))) if len(found) > size else None
    back = str(getattr(shown[0], _key(order))) if cursor and shown else None
    return Page(shown[::-1], onward, back) if before else Page(shown, back, onward)
