"""What a run's page shows of its notes and reports. It is the same for every reader."""

from dataclasses import dataclass
from typing import Any

from attestations.agreement import (
    NoteCounts,
    listed_ns,
    noise_band_of,
    not_counted,
    note_counts_of,
    verdict_on,
)
from attestations.models import Report
from runs.charts.scales import Scale, Tick, value_ticks
from runs.models import AnyRun
from runs.policy.noise import AGREEMENT_BAND
from runs.policy.units import format_value
from runs.queries.paging import Page, page_of

NOTES_A_PAGE = 10
NEWEST_NOTE_FIRST = ("-id",)


def review_reasons(run: AnyRun) -> list[Report.Reason]:
    reasons = run.reports.under_review().values_list("reason", flat=True).distinct()
    return sorted(map(Report.Reason, reasons))


@dataclass(frozen=True)
class TimesChart:
    """The notes' times along one axis, around the listed one."""

    listed: Tick
    band: tuple[str, str]
    # Each time's place, and whether it agrees.
    marks: list[tuple[str, bool]]
    ticks: list[Tick]
    is_log: bool


def _times_chart(run: AnyRun, counts: NoteCounts, band: float) -> TimesChart | None:
    verdicts, listed = list(filter(None, counts.verdicts)), listed_ns(run)
    if not verdicts or not listed:
        return None
    times = [verdict.observed_ns for verdict in verdicts]
    scale = Scale.over([listed / (1 + 2 * band), listed * (1 + 2 * band), *times])
    return TimesChart(
        scale.tick(listed, format_value(listed, "ns"), edge=15),
        (scale.place(listed * (1 - band)), scale.place(listed * (1 + band))),
        sorted({(scale.place(each.observed_ns), each.agrees) for each in verdicts}),
        value_ticks(scale, "ns", most=5),
        scale.is_log,
    )


def section_context(run: AnyRun, page: Page | None = None) -> dict[str, Any]:
    page = page or page_of(run.attestations.published(), NEWEST_NOTE_FIRST, size=NOTES_A_PAGE)
    counts, band = note_counts_of(run), max(AGREEMENT_BAND, noise_band_of(run))
    return {
        "run": run,
        "page": page,
        "notes": [(note, verdict_on(note, run), not_counted(note, run)) for note in page.rows],
        "counts": counts,
        "band": f"{band * 100:g}%",
        "chart": _times_chart(run, counts, band),
    }
