"""What each exported table holds: a heading, and how to read its cell from a row."""

from collections.abc import Callable
from typing import Any

from runs.views.tables import Address

Columns = dict[str, Callable[[Any], Any]]


def at(path: str) -> Callable[[Any], Any]:
    """Follows attributes, and gives None where a link is missing."""
    names = path.split(".")

    def read(row: Any) -> Any:
        for name in names:
            if row is None:
                return None
            row = getattr(row, name)
        return row

    return read


def url_of(path: str = "") -> Callable[[Any], Address]:
    return lambda row: Address((at(path)(row) if path else row).get_absolute_url())


def through(path: str, columns: Columns) -> Columns:
    """The columns of a linked row."""
    linked = at(path)

    def reader(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda row: read(linked(row))

    return {name: reader(read) for name, read in columns.items()}


def _named(*names: str, **paths: str) -> Columns:
    return {name: at(path) for name, path in ({n: n for n in names} | paths).items()}


RESULT = _named(implementation="implementation_name") | {
    **_named("value", "unit", "statistic", low_95="low", high_95="high"),
    **_named("observed_at", "disputed", evidence="evidence_word", flags="flag_count"),
    "url": url_of(),
}
RUN = {
    **_named("rank", group_size="group.size"),
    **RESULT,
    **_named("status", operation="operation_name", workload="group.workload", hardware="hardware"),
    **_named("project", "source"),
    "why_unranked": lambda run: " ".join(run.why_unranked),
    "group_url": url_of("group"),
    **_named("self_published"),
}


def _led_group(leader: str, size: str) -> Columns:
    return {
        **_named("workload", ranked_runs=size),
        **through(leader, RESULT),
        "group_url": url_of(),
    }


LISTED_GROUP = _led_group("listed_leader", "listed_size")
GROUP = {
    **_named("hardware", "protocol", environment="environment.summary"),
    **_led_group("leader", "size"),
    **_named(self_published="leader.self_published"),
}
RECORD = {
    **_named(operation="run.operation", workload="group.workload", hardware="run.hardware"),
    **through("run", RESULT),
    **_named(previous="previous.implementation_name", previous_value="previous.value"),
    **_named(ratio_to_previous="ratio"),
    "group_url": url_of("group"),
}
OPERATION = _named("name", "family", source="source_name", runs="run_count") | {"url": url_of()}
PROJECT = {
    **_named(name="project.name", wins="wins", runs="run_count"),
    "url": url_of("project"),
    **_named(clear_wins="clear", close_wins="close"),
}
WIN = {
    **through("group", _named("operation", "hardware") | LISTED_GROUP),
    **_named("clear", "ratio", "rival", self_published="group.listed_leader.self_published"),
}
HARDWARE = {
    **_named("name", "architecture", operations="operation_count", groups="group_count"),
    **_named(runs="run_count"),
    "url": url_of(),
}
COVERAGE = {
    **_named("operation", "hardware", groups="group_count"),
    **through("main_group", LISTED_GROUP),
    **_named(self_published="main_group.listed_leader.self_published"),
}
SOURCE = {
    **_named("name", "license", "attribution", "last_synced_at", runs="standing_count"),
    "url": url_of(),
}
