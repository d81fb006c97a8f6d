"""The arithmetic on a note. It is done when read, since a protocol's noise band can change."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count

from attestations.models import Attestation
from runs.models import AnyRun, Run
from runs.policy import reproductions
from runs.policy.noise import Reading
from runs.policy.reruns import AGREES, DISAGREES, FAILED, INCONCLUSIVE


class Observation(NamedTuple):
    """The columns of a note that its verdict rests on."""

    observed_ns: float | None
    observed_low_ns: float | None
    observed_high_ns: float | None
    device: str
    same_protocol: bool | None


@dataclass(frozen=True)
class Verdict:
    """`observed` is None if the code failed, and `listed` if the run has no time."""

    observed: Reading | None
    listed: Reading | None
    outcome: str
    sentence: str
    # Empty on the run's own device and protocol.
    why_apart: str

    @property
    def not_counted(self) -> str:
        """Why it neither agrees nor disagrees. Empty if it does."""
        if self.listed is None:
            return reproductions.NO_LISTED_TIME
        return self.sentence if self.outcome == INCONCLUSIVE else self.why_apart

    @property
    def agrees(self) -> bool | None:
        """Code that fails just where the run lists a time for it disagrees with the run."""
        return None if self.not_counted else self.outcome == AGREES

    @property
    def times(self) -> tuple[float, float] | None:
        """The listed and the observed, where one may be set against the other."""
        if self.listed is None or self.observed is None or self.why_apart:
            return None
        return self.listed.value, self.observed.value

    @property
    def difference(self) -> str:
        return reproductions.difference(*self.times) if self.times else ""

    @property
    def refutes(self) -> bool:
        return self.outcome in (FAILED, DISAGREES)


def listed_time(run: AnyRun) -> Reading | None:
    return reproductions.listed_time(run.reading, run.unit) if isinstance(run, Run) else None


def _verdict(seen: Observation, run: Run, run_device: str | None, band: float) -> Verdict | None:
    is_typed = seen.same_protocol is None
    if is_typed and seen.observed_ns is None:
        return None
    listed, observed = listed_time(run), None
    if seen.observed_ns is not None:
        observed = Reading(seen.observed_ns, seen.observed_low_ns, seen.observed_high_ns)
    # Whoever types a time is taken to have measured it as the run did.
    same_protocol = is_typed or bool(seen.same_protocol)
    outcome, sentence = reproductions.compare(
        listed,
        observed,
        band=band,
        listed_device=run_device,
        device=seen.device,
        same_protocol=same_protocol,
    )
    why_apart = reproductions.why_apart(
        listed_device=run_device, device=seen.device, same_protocol=same_protocol
    )
    if is_typed:
        # Nothing shows that its code was checked, as the sentence may say.
        sentence = ""
    return Verdict(observed, listed, outcome, sentence, why_apart)


def verdict_on(note: Attestation) -> Verdict | None:
    """None for a note with neither a time nor a measurement."""
    run = note.run
    if run is None:
        return None
    seen = Observation(*(getattr(note, column) for column in Observation._fields))
    return _verdict(seen, run, run.hardware.name if run.hardware else None, run.group.noise_band)


@dataclass(frozen=True)
class NoteCounts:
    """Of a run's own published notes. `verdicts` counts the notes that gave each time."""

    verdicts: Counter[Verdict | None]

    def _count(self, *, agrees: bool) -> int:
        counts = self.verdicts.items()
        return sum(notes for verdict, notes in counts if verdict and verdict.agrees is agrees)

    @property
    def agree(self) -> int:
        return self._count(agrees=True)

    @property
    def disagree(self) -> int:
        return self._count(agrees=False)

    @property
    def other(self) -> int:
        return self.total - self.agree - self.disagree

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
    published = Attestation.objects.published().filter(run__in=list(by_id))
    rows = published.values_list("run", "run__hardware__name", *Observation._fields)
    for run_id, run_device, *columns, notes in rows.annotate(Count("id")):
        verdict = _verdict(Observation(*columns), by_id[run_id], run_device, band)
        found[run_id].verdicts[verdict] += notes
    return found


def note_counts_of(run: AnyRun) -> NoteCounts:
    if not isinstance(run, Run):
        return NoteCounts(Counter({None: run.attestations.published().count()}))
    return note_counts([run], run.group.noise_band)[run.id]


def noise_band_of(run: AnyRun) -> float:
    return run.group.noise_band if isinstance(run, Run) else 0
