"""What a run's page shows of its notes and reports. It is the same for every reader."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from attestations.agreement import Tally, listed_ns, tally_of, verdict_on
from attestations.models import Attestation, Report
from runs.models import Run
from runs.models.prepared import prepared_values
from runs.policy.noise import AGREEMENT_BAND
from runs.policy.units import format_value
from runs.queries.paging import Page, page_of
from runs.views.strip_chart import Axis, axis_caption

NOTES_A_PAGE = 10
NEWEST_NOTE_FIRST = ("-id",)


class Activity(NamedTuple):
    has_notes: bool
    is_under_review: bool


@prepared_values
def _activity(run_id: int) -> QuerySet[Run, Any]:
    notes = Attestation.objects.published().filter(run=OuterRef("id"))
    reports = Report.objects.under_review().filter(run=OuterRef("id"))
    return Run.objects.listed().filter(id=run_id).values_list(Exists(notes), Exists(reports))


def activity_on(run: Run) -> Activity:
    """One query, which is all that most runs need."""
    return Activity(*map(bool, next(iter(_activity(run.id)), (False, False))))


def review_reasons(run: Run) -> list[Report.Reason]:
    reasons = run.reports.under_review().values_list("reason", flat=True).distinct()
    return sorted(map(Report.Reason, reasons))


@dataclass(frozen=True)
class Plot:
    """Places are percentages of the chart's width."""

    listed: float
    band_start: float
    band_width: float
    marks: list[tuple[float, bool]]
    left: str
    right: str
    caption: str

    @property
    def anchor(self) -> str:
        return "start" if self.listed < 25 else "end" if self.listed > 75 else "middle"


def _plot(run: Run, tally: Tally, band: float) -> Plot | None:
    verdicts, listed = list(filter(None, tally.verdicts)), listed_ns(run)
    if not verdicts or not listed:
        return None
    low, high = listed * (1 - band), listed * (1 + band)
    times = [verdict.observed_ns for verdict in verdicts]
    axis = Axis(min(listed / (1 + 2 * band), *times), max(listed * (1 + 2 * band), *times))
    return Plot(
        axis.place(listed),
        axis.place(low),
        round(axis.place(high) - axis.place(low), 2),
        sorted({(round(axis.place(v.observed_ns), 1), v.agrees) for v in verdicts}),
        format_value(float(f"{axis.low:.4g}"), "ns"),
        format_value(float(f"{axis.high:.4g}"), "ns"),
        axis_caption(axis, "ns"),
    )


def section_context(run: Run, page: Page | None = None) -> dict[str, Any]:
    page = page or page_of(run.attestations.published(), NEWEST_NOTE_FIRST, size=NOTES_A_PAGE)
    tally, band = tally_of(run), max(AGREEMENT_BAND, run.group.noise_band)
    return {
        "run": run,
        "page": page,
        "notes": [(note, verdict_on(note, run)) for note in page.rows],
        "tally": tally,
        "band": f"{band * 100:g}%",
        "plot": _plot(run, tally, band),
    }
