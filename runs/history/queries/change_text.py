"""A report in words, for terminals, pages and pull requests."""

from collections import Counter
from collections.abc import Iterable

from runs.history.queries.changes import IMPLAUSIBLE, MISSING, Change, Report
from runs.policy.units import format_value

HEADING = ("Operation", "Case", "Before", "After", "Change", "Verdict")
# Of each kind of note.
MOST_NOTES = 5


def cases_text(count: int) -> str:
    return "1 case" if count == 1 else f"{count:,} cases"


def case_text(change: Change, report: Report) -> str:
    parts = [change.case.implementation, change.case.workload]
    if len(report.devices) > 1:
        parts.append(change.device)
    return ", ".join(filter(None, parts))


def cells(change: Change, report: Report) -> list[str]:
    before, after = (
        "" if value is None else format_value(value, change.unit)
        for value in (change.before, change.after)
    )
    verdict = change.verdict.replace("_", " ")
    return [change.case.operation, case_text(change, report), before, after, change.size, verdict]


def _once_each(notes: Iterable[str]) -> list[str]:
    """What many cases share is said once, and the commonest first."""
    counts = Counter(notes)
    told = [note for note, _ in counts.most_common(MOST_NOTES)]
    if len(counts) > MOST_NOTES:
        told[-1] += f" {len(counts) - MOST_NOTES:,} more notes of this kind are left out."
    return told


def _implausible_notes(report: Report) -> list[str]:
    held = [change for change in report.changes if change.verdict == IMPLAUSIBLE]
    return _once_each(f"{c.case.operation} is not plausible: {c.case.implausible}" for c in held)


def notes_of(report: Report) -> list[str]:
    """All but what moved together."""
    changes = report.changes
    notes = _implausible_notes(report)
    notes += _once_each(f"Not comparable, since this differs: {c.note}." for c in changes if c.note)
    notes += _once_each(
        f"Judged as {c.former.renamed_to(c.case[:2])}." for c in changes if c.former
    )
    old_failures = sum(change.still_fails for change in changes)
    if old_failures:
        cases = "1 failed case" if old_failures == 1 else f"{old_failures:,} failed cases"
        notes.append(f"{cases} had failed on {report.against} too, which fails no report.")
    back = sum(change.is_back for change in changes)
    if back:
        notes.append(
            f"For {cases_text(back)}, {report.against} has one unusually good result that may have "
            "been luck. Going back to the level before it counts as unchanged."
        )
    return [*notes, *report.notes]


def missing_advice(report: Report) -> list[str]:
    if report.allow_missing or not report.counts[MISSING]:
        return []
    return [
        f"Missing: {cases_text(report.counts[MISSING])} that {report.against} measured together "
        "with these. If that is meant, pass --allow-missing."
    ]
