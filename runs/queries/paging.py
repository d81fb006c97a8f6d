"""Paging by key: a deep page costs what the first does, and new rows shift nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

PAGE_ROWS = 50


class BadCursor(ValueError):
    pass


@dataclass(frozen=True)
class Page:
    """A cursor is the id of the row at the edge; None where there is nothing further."""

    rows: list[Any]
    previous: str | None
    next: str | None


def _beyond(order: Sequence[str], edge: Sequence[Any]) -> Q:
    name, direction = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    strictly = Q(**{f"{name}__{direction}": edge[0]})
    if len(order) == 1:
        return strictly
    # The first term alone bounds the index scan.
    return Q(**{f"{name}__{direction}e": edge[0]}) & (strictly | _beyond(order[1:], edge[1:]))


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
        order = [key[1:] if key.startswith("-") else f"-{key}" for key in order]
    if cursor := before or after:
        edge = None
        if re.fullmatch(r"[0-9]{1,18}", cursor):
            columns = [key.lstrip("-") for key in order]
            edge = rows.model._default_manager.filter(pk=cursor).values_list(*columns).first()
        if edge is None or None in edge:
            raise BadCursor("That cursor does not belong to this list.")
        rows = rows.filter(_beyond(order, edge))
    found = list(rows.order_by(*order)[: size + 1])
    shown = found[:size]
    onward = str(shown[-1].pk) if len(found) > size else None
    back = str(shown[0].pk) if cursor and shown else None
    return Page(shown[::-1], onward, back) if before else Page(shown, back, onward)
