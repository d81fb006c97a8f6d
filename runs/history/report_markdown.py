"""A report for a pull request or a job summary. However many cases changed, it stays short."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.http import HttpRequest
from django.utils.text import Truncator

from runs.history.queries.change_text import HEADING, cases_text, cells, notes_of
from runs.history.queries.changes import (
    FAILED,
    IMPLAUSIBLE,
    MISSING,
    NEW,
    NOT_COMPARABLE,
    Change,
    Report,
)
from runs.policy.regressions import SLOWER, UNCHANGED
from runs.queries.urls import absolute_url
from runs.views.files import markdown_text

# Up to this many changed cases are all listed. Of more, each operation shows only its worst.
FEW, MOST_OF_AN_OPERATION = 12, 3
MOST_OPERATIONS, MOST_UNCHANGED = 25, 100
# In bytes. Together they stay under 60,000, and GitHub refuses a comment of over 65,536.
_ROOM = {"opening": 6_000, "changed": 24_000, "notes": 10_000, "unchanged": 18_000}
_LONGEST_CELL, _LONGEST_NOTE = 120, 500
_RULE = ("---", "---", "---:", "---:", "---:", "---")


def as_markdown(request: HttpRequest, report: Report) -> str:
    opening = [f"**{_text(report.summary)}**", _text(_setting(report))]
    opening += [_text(event.sentence) for event in report.together]
    blocks = _within("opening", filter(None, opening))
    # A note says once why cases are not comparable.
    changed = [
        change
        for change in report.changes
        if change.verdict not in (UNCHANGED, NOT_COMPARABLE) and change not in report.told_together
    ]
    if changed:
        blocks += _changed(request, report, changed)
    blocks += _within("notes", map(_text, notes_of(report)))
    unchanged = [change for change in report.changes if change.verdict == UNCHANGED]
    if unchanged:
        blocks += _unchanged(request, report, unchanged)
    return "\n\n".join(blocks) + "\n"


def _text(text: str, longest: int = _LONGEST_NOTE) -> str:
    return markdown_text(Truncator(text).chars(longest))


def _within(part: str, texts: Iterable[str]) -> list[str]:
    """As many of the first as this part has room for."""
    kept, room = [], _ROOM[part]
    for text in texts:
        room -= len(text.encode()) + 2
        if room < 0:
            break
        kept.append(text)
    return kept


def _setting(report: Report) -> str:
    if not report.devices:
        return ""
    setting = f"Measured on {', '.join(report.devices)}."
    baselines = {str(change.baseline) for change in report.changes if change.baseline}
    if len(baselines) == 1 and baselines != {report.against}:
        setting += f" The baseline is {baselines.pop()}."
    return setting


def _line(row: Iterable[str]) -> str:
    return f"| {' | '.join(row)} |"


def _row(request: HttpRequest, report: Report, change: Change, names_operation: bool) -> str:
    texts = [_text(cell, _LONGEST_CELL) for cell in cells(change, report)]
    operation, case, *figures, verdict = texts
    if change.case.series:
        case = f"[{case}]({absolute_url(request, change.case.series.get_absolute_url())})"
    if change.verdict in (FAILED, IMPLAUSIBLE, SLOWER):
        verdict = f"**{verdict}**"
    return _line([operation if names_operation else "", case, *figures, verdict])


def _counted(changes: Iterable[Change]) -> str:
    counts = Counter(change.verdict for change in changes)
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())


def _operation_rows(request: HttpRequest, report: Report, changes: list[Change], most: int) -> str:
    # A new or missing case has no change to show, so one of them stands for the rest.
    telling = sum(change.verdict not in (NEW, MISSING) for change in changes)
    shown = most if most == FEW else max(min(telling, most), 1)
    # One more row takes no more room than the line that would count it.
    if len(changes) == shown + 1:
        shown += 1
    rows = [_row(request, report, change, change is changes[0]) for change in changes[:shown]]
    rest = changes[shown:]
    if rest:
        rows.append(_line(["", f"and {len(rest):,} more", "", "", "", _counted(rest)]))
    return "\n".join(rows)


def _changed(request: HttpRequest, report: Report, changes: list[Change]) -> list[str]:
    """By operation, the one with the worst case first."""
    by_operation = defaultdict(list)
    for change in changes:
        by_operation[change.case.operation].append(change)
    groups = list(by_operation.values())
    most = FEW if len(changes) <= FEW else MOST_OF_AN_OPERATION
    rows = _within(
        "changed",
        (_operation_rows(request, report, each, most) for each in groups[:MOST_OPERATIONS]),
    )
    blocks = ["\n".join([_line(HEADING), _line(_RULE), *rows])]
    left_out = [change for group in groups[len(rows) :] for change in group]
    if left_out:
        blocks.append(
            f"Not shown: {cases_text(len(left_out))} of other operations ({_counted(left_out)}). "
            "The JSON form of this report has them all."
        )
    return blocks


def _unchanged(request: HttpRequest, report: Report, changes: list[Change]) -> list[str]:
    rows = _within(
        "unchanged", (_row(request, report, change, True) for change in changes[:MOST_UNCHANGED])
    )
    summary = f"{len(changes):,} unchanged"
    if len(rows) < len(changes):
        summary += f", of which these {len(rows):,} moved most"
    table = "\n".join([_line(HEADING), _line(_RULE), *rows])
    return [f"<details><summary>{summary}</summary>", table, "</details>"]
