"""Prints a server's answer to a check."""

from typing import Any

from kernelindex.client.command import PrintingCommand, figure, place_text
from runs.manifests.canonical import hex_of
from runs.policy.caveats import MEASURED_ANOTHER_WAY
from runs.policy.floors import floor_sentence, format_share
from runs.policy.same_work import by_case, case_title
from runs.policy.states import SELF_PUBLISHED


def describe_check(command: PrintingCommand, check: dict[str, Any]) -> None:
    """Its errors and warnings, each run's rank, flags and floor, and the same work elsewhere."""
    for error in check["errors"]:
        command.warn(f"{error['where']}: {error['message']}")
    for warning in check["warnings"]:
        command.warn(f"warning: {warning}")
    for found in check["looksPrivate"]:
        command.warn(f"warning: this looks private, and a submission would publish it: {found}")
    rows = check["runs"]
    if not rows:
        return
    heading = ("implementation", "operation", "workload", "hardware", "result", "rank", "of limit")
    cells = [
        (*(row[key] for key in heading[:4]), figure(row), _rank(row), _share(row)) for row in rows
    ]
    command.table(heading, cells)
    for row in rows:
        for flag in row["flags"]:
            command.say(f"{row['implementation']} is flagged: {flag['message']}")
    if check["totalRuns"] > len(rows):
        command.say(f"These are {len(rows):,} of its {check['totalRuns']:,} runs.")
    _describe_floors(command, rows)
    _describe_same_work(command, rows)


def _share(row: dict[str, Any]) -> str | None:
    share = row["floor"] and row["floor"]["share"]
    return format_share(share) if share else None


def _describe_floors(command: PrintingCommand, rows: list[dict[str, Any]]) -> None:
    floors = {case_title(row): row["floor"] for row in rows if row["floor"]}
    if floors:
        command.say()
    for case, floor in floors.items():
        parts = (floor[key] for key in ("nanoseconds", "tight", "basis", "caveats"))
        command.say(f"{case}: {floor_sentence(*parts)}")


def _rank(row: dict[str, Any]) -> str:
    place = place_text(row["rank"], row["groupSize"], row["ineligibleReasons"])
    if row["known"]:
        return f"{place} (already listed)"
    return place if row["groupUrl"] else f"{place} (new group)"


def _describe_same_work(command: PrintingCommand, rows: list[dict[str, Any]]) -> None:
    cases = by_case(rows)
    if cases:
        command.say()
        command.say(MEASURED_ANOTHER_WAY)
    for case, others in cases.items():
        command.say(case)
        for other in others:
            run = hex_of(other["run"])[:12]
            mark = f", {SELF_PUBLISHED.name}" if other["selfPublished"] else ""
            result = f"{figure(other)} by {other['implementation']}"
            command.say(f"  {result} (run {run}{mark}), with another")
            for difference in other["differs"]:
                command.say(f"    {difference}")
