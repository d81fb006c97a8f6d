"""A report in words, for terminals, pages and pull requests."""

from runs.policy.units import format_value
from runs.queries.changes import Change, Report

HEADING = ("Operation", "Case", "Before", "After", "Change", "Verdict")


def case_text(change: Change, report: Report) -> str:
    case = change.case
    parts = [case.implementation, case.workload, case.hardware * report.names_hardware]
    return ", ".join(filter(None, parts))


def cells(change: Change, report: Report) -> list[str]:
    before, after = (
        "" if value is None else format_value(value, change.unit)
        for value in (change.before, change.after)
    )
    verdict = change.verdict.replace("_", " ")
    return [change.case.operation, case_text(change, report), before, after, change.size, verdict]


def notes_of(report: Report) -> list[str]:
    """A difference that many cases share is said once."""
    differences = dict.fromkeys(change.note for change in report.changes if change.note)
    notes = [f"Not comparable, since this differs: {each}." for each in differences]
    if old := sum(change.still_fails for change in report.changes):
        cases = f"{old:,} failed case{'s' * (old > 1)}"
        notes.append(f"{cases} had failed on {report.against} too, which fails no report.")
    return [*notes, *report.notes]
