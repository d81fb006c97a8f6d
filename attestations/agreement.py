"""The arithmetic on a note. It is done when read, since a protocol's noise band can change."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count

from attestations.models import Attestation
from runs.models import AnyRun, Run
from runs.policy.noise import Reading, agrees, format_gap, ratio
from runs.policy.reruns import hardware_mismatch
from runs.policy.units import to_nanoseconds


def listed_ns(run: AnyRun) -> float | None:
    """None unless the run lists a time above zero."""
    listed = to_nanoseconds(run.value, run.unit) if isinstance(run, Run) else None
    return listed if listed and listed > 0 else None


def why_not_counted(device: str, run_device: str | None) -> str:
    """Empty if a time from that device may be compared with the run's."""
    if not device:
        return "The note does not say which device it is from."
    if not run_device:
        return "The run’s own device is not known yet."
    if hardware_mismatch(run_device, device):
        return f"The run’s device is {run_device}."
    return ""


@dataclass(frozen=True)
class Verdict:
    observed_ns: float
    listed_ns: float
    agrees: bool

    @classmethod
    def on(cls, observed_ns: float | None, run: AnyRun, band: float) -> "Verdict | None":
        listed = listed_ns(run)
        if observed_ns is None or listed is None:
            return None
        return cls(observed_ns, listed, agrees(Reading(listed), Reading(observed_ns), band))

    @property
    def difference(self) -> str:
        """Such as `2.00× slower than`. A percentage is of the listed value, as the band is."""
        if self.observed_ns == self.listed_ns:
            return "the same as"
        gap = ratio(self.observed_ns, self.listed_ns)
        if gap < 1.5:
            gap = 1 + abs(self.observed_ns - self.listed_ns) / self.listed_ns
        return (
            f"{format_gap(gap)} {'slower' if self.observed_ns > self.listed_ns else 'faster'} than"
        )


@dataclass(frozen=True)
class NoteCounts:
    """Of a run's published notes. `verdicts` counts the notes that gave each time."""

    verdicts: Counter[Verdict | None]

    @property
    def agree(self) -> int:
        return sum(notes for verdict, notes in self.verdicts.items() if verdict and verdict.agrees)

    @property
    def disagree(self) -> int:
        return self.total - self.agree - self.other

    @property
    def other(self) -> int:
        return self.verdicts[None]

    @property
    def total(self) -> int:
        return self.verdicts.total()

    @property
    def in_words(self) -> str:
        counts = {"agree": self.agree, "disagree": self.disagree, "other": self.other}
        return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def note_counts(runs: Iterable[Run], band: float) -> dict[int, NoteCounts]:
    """By run id, for runs of one group, in one query."""
    by_id = {run.id: run for run in runs if run.is_public}
    found: dict[int, NoteCounts] = defaultdict(lambda: NoteCounts(Counter()))
    times = Attestation.objects.published().filter(run__in=list(by_id))
    rows = times.values_list("run", "observed_ns", "device", "run__hardware__name")
    for run_id, observed, device, run_device, notes in rows.annotate(Count("id")):
        counted = None if why_not_counted(device, run_device) else observed
        found[run_id].verdicts[Verdict.on(counted, by_id[run_id], band)] += notes
    return found


def note_counts_of(run: AnyRun) -> NoteCounts:
    if not isinstance(run, Run):
        return NoteCounts(Counter({None: run.attestations.published().count()}))
    return note_counts([run], run.group.noise_band)[run.id]


def noise_band_of(run: AnyRun) -> float:
    return run.group.noise_band if isinstance(run, Run) else 0


def not_counted(note: Attestation, run: AnyRun) -> str:
    """Why the note's time neither agrees nor disagrees. Empty if it does, or if it has none."""
    if note.observed_ns is None:
        return ""
    if not isinstance(run, Run) or listed_ns(run) is None:
        return "This run lists no time to compare it with."
    return why_not_counted(note.device, run.hardware.name if run.hardware else None)


def verdict_on(note: Attestation, run: AnyRun) -> Verdict | None:
    if not_counted(note, run):
        return None
    return Verdict.on(note.observed_ns, run, noise_band_of(run))
