"""What a run of our own protocol says besides its time.

Any manifest may name that protocol and any file, so whatever is malformed counts as absent.
"""

import json
from functools import cached_property
from typing import Any

from django.db.models.functions import Left

from runs.importers.formats.measure.schema import LONGEST_SAMPLE_NS, MOST_RECORDED_PROCESSES
from runs.models import Artifact
from runs.policy import measuring
from runs.policy.measuring import Samples, Speedup
from runs.queries.dossier import Dossier

# More than the samples of any file that `measure` writes.
_MOST_CHARACTERS = 400_000
_LONGEST_REASON = 500
_SPEEDUP_METRICS = ("speedup", "speedup_low", "speedup_high")
_VERDICTS = {
    measuring.FASTER: "Faster than the reference",
    measuring.SLOWER: "Slower than the reference",
    measuring.TOO_CLOSE: "Too close to the reference to call",
}


def _public_start(ref: dict[str, str] | None, characters: int) -> str:
    if not ref:
        return ""
    public = Artifact.objects.filter(digest=ref["digest"], released=True, has_content=True)
    return public.values_list(Left("content", characters), flat=True).first() or ""


def _is_process(calls: Any) -> bool:
    if not isinstance(calls, list) or not calls:
        return False
    return all(type(call) is int and 0 < call < LONGEST_SAMPLE_NS for call in calls)


def _as_samples(value: Any) -> Samples:
    if (
        isinstance(value, list)
        and len(value) <= MOST_RECORDED_PROCESSES
        and all(map(_is_process, value))
    ):
        return value
    return []


class Measured:
    """For a run of another protocol, everything here is empty."""

    def __init__(self, dossier: Dossier) -> None:
        is_ours = dossier.protocol is not None and measuring.is_ours(dossier.protocol.spec)
        self.spec = dossier.spec if is_ours else {}
        self.has_passed = is_ours and dossier.run.status == "passed"
        self.metrics = dossier.source_metrics

    @cached_property
    def speedup(self) -> Speedup | None:
        value, low, high = (self.metrics.get(name, 0) for name in _SPEEDUP_METRICS)
        is_whole = 0 < low <= value <= high and self.reference_ns > 0
        return Speedup(value, low, high) if self.has_passed and is_whole else None

    @property
    def verdict(self) -> str:
        return _VERDICTS[self.speedup.verdict] if self.speedup else ""

    @property
    def reference_ns(self) -> float:
        return self.metrics.get("reference_ns", 0)

    @property
    def other_metrics(self) -> dict[str, float]:
        """The source's figures, without those that the sentence on the speedup gives."""
        told = ("reference_ns", *_SPEEDUP_METRICS) if self.speedup else ()
        return {name: value for name, value in self.metrics.items() if name not in told}

    @cached_property
    def reason(self) -> str:
        """Why it failed, if its log is public."""
        if self.has_passed:
            return ""
        return _public_start(self.spec.get("evidence", {}).get("logs"), _LONGEST_REASON).strip()

    def samples(self) -> tuple[Samples, Samples]:
        """Its own calls, and those of the reference that were timed in turn with them."""
        text = _public_start(self.spec.get("timing", {}).get("rawSamples"), _MOST_CHARACTERS)
        try:
            raw = json.loads(text)
        except (ValueError, RecursionError):
            return [], []
        if not isinstance(raw, dict) or raw.get("unit") != "ns":
            return [], []
        return _as_samples(raw.get("processes")), _as_samples(raw.get("reference"))
