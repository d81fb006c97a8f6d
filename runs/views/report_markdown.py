"""A report for a pull request or a job summary."""

from django.http import HttpRequest

from runs.queries.change_text import HEADING, cells, notes_of
from runs.queries.changes import FAILED, SLOWER, Change, Report
from runs.queries.urls import absolute_url
from runs.views.tables import markdown_text


def _table(request: HttpRequest, report: Report, changes: list[Change]) -> str:
    lines = [list(HEADING), ["---", "---", "---:", "---:", "---:", "---"]]
    for change in changes:
        operation, case, *figures, verdict = map(markdown_text, cells(change, report))
        if series := change.case.series:
            case = f"[{case}]({absolute_url(request, series.get_absolute_url())})"
        is_bad = change.verdict in (FAILED, SLOWER)
        lines.append([operation, case, *figures, f"**{verdict}**" if is_bad else verdict])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(request: HttpRequest, report: Report, most_folded: int | None = None) -> str:
    blocks = [f"**{markdown_text(report.summary)}**"]
    if report.named:
        blocks.append(_table(request, report, report.named))
    blocks += map(markdown_text, notes_of(report))
    if folded := report.folded:
        listed = folded[:most_folded]
        part = f", of which these {len(listed):,} moved most" * (len(listed) < len(folded))
        opening = f"<details><summary>{len(folded):,} unchanged{part}</summary>"
        blocks += [opening, _table(request, report, listed), "</details>"]
    return "\n\n".join(blocks) + "\n"
