"""Dates as tools, people and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from runs.importers.results.nodes import Node

_ZONE = r"(?:\s*(?:UTC|GMT|Z)?\s*(?P<offset>[+-]\d\d(?::?\d\d)?)?)"
_TIME = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(?P<half>[AP]M)?" + _ZONE, re.I
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", re.I)
_WITH_MONTH_NAME = [
    pattern.format(month)
    for month in ("%b", "%B")
    for pattern in ("%d {} %Y", "{} %d %Y", "%Y {} %d", "%d {} %y")
]
_RULE = "must be a date such as 2026-08-01 or 2026-08-01 14:30:00"
_AMBIGUOUS = (
    "is an ambiguous date: the day or the month may come first. "
    "Write it as YYYY-MM-DD, or give --fact date_order=dmy or mdy"
)
# A time with no zone may be local, and so seem to lie ahead.
_GRACE = timedelta(days=1)


class _AmbiguousDate(ValueError):
    """The day or the month may come first."""


def evident_order(texts: Iterable[str]) -> str:
    """`dmy` or `mdy`, if some of a column's dates can only be read one way and none the other."""
    orders = set()
    for text in texts:
        match = _YEAR_LAST.match(text)
        if match:
            if int(match[1]) > 12:
                orders.add("dmy")
            elif int(match[3]) > 12:
                orders.add("mdy")
    return orders.pop() if len(orders) == 1 else ""


def _day(text: str, order: str) -> datetime:
    match = _YEAR_FIRST.fullmatch(text)
    if match:
        return datetime(int(match[1]), int(match[2]), int(match[3]))
    match = _YEAR_LAST.fullmatch(text)
    if match:
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        order = evident_order([text]) or order or ("dmy" if match[2] == "." else "")
        if order not in ("dmy", "mdy") and first != second:
            raise _AmbiguousDate(text)
        month, day = (first, second) if order == "mdy" else (second, first)
        return datetime(year + 2000 if year < 100 else year, month, day)
    words = " ".join(re.findall(r"[^\W_]+", _WEEKDAY.sub("", text)))
    for pattern in _WITH_MONTH_NAME:
        with suppress(ValueError):
            return datetime.strptime(words, pattern)
    raise ValueError(text)


def _moment(text: str, order: str) -> datetime:
    if re.fullmatch(r"1\d{9}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    # Without a colon, fromisoformat would take the tail of a damaged date for a time.
    if ":" in text or re.fullmatch(r"\d{8}([T_-]\d{6}Z?)?", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    time = _TIME.search(text)
    if not time:
        return _day(text, order)
    day = _day(f"{text[: time.start()]} {text[time.end() :]}".strip(" ,-T_"), order)
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].upper() == "PM" else 0)
    return datetime.fromisoformat(f"{day.date()}T{hour:02}:{time['rest']}{time['offset'] or ''}")


def require_full_year(node: Node) -> None:
    """For what a person typed: in 03/04/25 any part may be the year. A tool's layout is known."""
    text = _TIME.sub("", node.text("")[:100])
    has_three_parts = re.search(r"\d\d?\W+\w+\W+\d\d|[a-z]\W+\d\d?\W+\d\d", text)
    if has_three_parts and not re.search(r"\d{4}", text):
        raise node.wrong("has a two-digit year; write it as YYYY-MM-DD")


@lru_cache(maxsize=1024)
def _in_utc(text: str, order: str) -> tuple[datetime, str]:
    """The moment, and how a manifest spells it."""
    moment = _moment(" ".join(text.split()), order.lower())
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment, moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def instant(node: Node, order: str = "") -> str:
    """In UTC, cut to milliseconds. A time with no zone is read as UTC."""
    try:
        moment, spelled = _in_utc(node.text()[:100], order)
    except _AmbiguousDate:
        raise node.wrong(_AMBIGUOUS) from None
    except (ValueError, OverflowError):
        raise node.wrong(_RULE) from None
    if moment > datetime.now(UTC) + _GRACE:
        raise node.wrong("is a date in the future")
    return spelled
