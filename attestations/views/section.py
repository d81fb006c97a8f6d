"""What a run's page shows of its notes and reports. It is the same for every reader."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

from attestations.agreement import (
    NoteCounts,
    Verdict,
    listed_time,
    noise_band_of,
    note_counts_of,
    verdict_on,
)
from attestations.models import Attestation, Report
from attestations.models.attestation import notes_shown_on
from runs.charts.chart import Chart
from runs.charts.scales import Scale, Tick, value_ticks
from runs.models import AnyRun, Operation
from runs.policy.noise import AGREEMENT_BAND, OVERLAP_BAND, Reading
from runs.policy.reproductions import listed_speedup
from runs.policy.units import format_value
from runs.queries.paging import Page, page_of
from runs.views.charts import run_subject

NOTES_A_PAGE = 10
NEWEST_NOTE_FIRST = ("-id",)
_AXIS = 38
# Neighbours take turns at these, so that their intervals do not hide each other.
_HEIGHTS = (_AXIS, _AXIS - 9, _AXIS + 9)


def review_reasons(run: AnyRun) -> list[Report.Reason]:
    reasons = run.reports.under_review().values_list("reason", flat=True).distinct()
    return sorted(map(Report.Reason, reasons))


class Mark(NamedTuple):
    place: str
    height: int
    outcome: str
    interval: tuple[str, str] | None


@dataclass(frozen=True)
class TimesChart(Chart):
    """The notes' times along one axis, around the listed one."""

    listed: Tick
    listed_interval: tuple[str, str] | None
    band: tuple[str, str]
    marks: list[Mark]
    ticks: list[Tick]
    is_log: bool

    @property
    def has_intervals(self) -> bool:
        return any(mark.interval for mark in self.marks)


def _interval(time: Reading) -> list[float]:
    return [time.low, time.high] if time.low and time.high else []


def _times_chart(run: AnyRun, counts: NoteCounts, band: float) -> TimesChart | None:
    listed = listed_time(run)
    drawn = {
        each.observed: each.outcome
        for each in counts.verdicts
        if each and each.observed and each.times
    }
    if not drawn or not listed:
        return None
    ends = [end for time in (listed, *drawn) for end in (time.value, *_interval(time))]
    scale = Scale.over([listed.value / (1 + 2 * band), listed.value * (1 + 2 * band), *ends])

    def placed(interval: list[float]) -> tuple[str, str] | None:
        return (scale.place(interval[0]), scale.place(interval[1])) if interval else None

    marks, heights = [], cycle(_HEIGHTS)
    for time in sorted(drawn, key=lambda time: (time.value, _interval(time))):
        interval = placed(_interval(time))
        height = next(heights) if interval else _AXIS
        marks.append(Mark(scale.place(time.value), height, drawn[time], interval))
    return TimesChart(
        scale.tick(listed.value, format_value(listed.value, "ns"), edge=15),
        placed(_interval(listed)),
        (scale.place(listed.value * (1 - band)), scale.place(listed.value * (1 + band))),
        list(dict.fromkeys(marks)),
        value_ticks(scale, "ns", most=5),
        scale.is_log,
        title="Times that readers measured, against the listed one",
        height=2 * _AXIS,
        subject=run_subject(run),
        sources=[run.source],
    )


def first_page(subject: AnyRun | Operation) -> Page:
    return page_of(notes_shown_on(subject), NEWEST_NOTE_FIRST, size=NOTES_A_PAGE)


def section_context(run: AnyRun, page: Page | None = None) -> dict[str, Any]:
    page = page or first_page(run)
    counts, band = note_counts_of(run), max(AGREEMENT_BAND, noise_band_of(run))
    own: list[tuple[Attestation, Verdict | None]] = []
    apart: list[tuple[Attestation, Verdict | None]] = []
    for note in page.rows:
        if not note.operation_id:
            verdict = verdict_on(note)
            if verdict and verdict.why_apart and note.device and note.run.hardware:
                apart.append((note, verdict))
            else:
                own.append((note, verdict))
    has_measurements = any(note.measured for note in page.rows)
    return {
        "run": run,
        "page": page,
        "notes": own,
        "notes_apart": apart,
        "operation_notes": [note for note in page.rows if note.operation_id],
        "listed_speedup": listed_speedup(run.spec) if has_measurements else None,
        "counts": counts,
        "band": f"{band * 100:g}%",
        "overlap_band": f"{max(band, OVERLAP_BAND) * 100:g}%",
        "chart": _times_chart(run, counts, band),
    }
