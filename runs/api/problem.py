from typing import Any

from ninja import Schema


class Problem(Schema):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str


def problems(*statuses: int) -> dict[int, Any]:
    """For a route's `response`: these errors, and those that any route can give."""
    return dict.fromkeys(sorted({400, 429, 503, *statuses}), Problem)
