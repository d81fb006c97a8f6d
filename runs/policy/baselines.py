"""Which kernel is a library's baseline, and how its best rival fares against it."""

from enum import StrEnum

from runs.policy.noise import Gap

# A kernel is a baseline when its stated author or its name is one of these, in any case.
# Only the whole of it counts: `beats_baseline` is none.
BASELINE_LABELS = ("baseline", "reference", "eager", "torch", "pytorch", "pytorch eager")
BASELINE_RULES = (
    "A baseline is a kernel that its source labels so, most often a call into a library. It is "
    "unchallenged when no other kernel is ranked with it, which does not show that none is faster.",
    "Left to gain is the speedup at which the fastest kernel would reach the hardware’s limit. "
    "Real kernels stay short of that, unless their data fits in cache. It is given only where the "
    "floor is tight, and longer than a kernel launch.",
)


class Verdict(StrEnum):
    BEATEN = "beaten"
    TOO_CLOSE = "too_close"
    BASELINE_LEADS = "baseline_leads"
    UNCHALLENGED = "unchallenged"
    NO_BASELINE = "no_baseline"


_COUNTED = {
    Verdict.BEATEN: "A rival beats the library’s baseline in {}.",
    Verdict.TOO_CLOSE: "A rival and the baseline are too close to call in {}.",
    Verdict.BASELINE_LEADS: "The baseline beats its rivals in {}.",
    Verdict.UNCHALLENGED: "The baseline is unchallenged in {}.",
    Verdict.NO_BASELINE: "No baseline was measured in {}, so the gain there is not known.",
}


def verdict_of(gap: Gap | None, *, baseline_is_first: bool) -> Verdict:
    """For a group with a baseline. `gap` is to its best rival, if it has one."""
    if gap is None:
        return Verdict.UNCHALLENGED
    if gap.too_close:
        return Verdict.TOO_CLOSE
    return Verdict.BASELINE_LEADS if baseline_is_first else Verdict.BEATEN


def verdicts_text(verdicts: list[Verdict]) -> str:
    """Sums up a model's operations."""
    counts = {verdict: verdicts.count(verdict) for verdict in Verdict if verdict in verdicts}
    sentences = [
        _COUNTED[verdict].format(f"{count:,} operation{'' if count == 1 else 's'}")
        for verdict, count in counts.items()
    ]
    has_baseline = counts.keys() - {Verdict.NO_BASELINE}
    if has_baseline and Verdict.BEATEN not in counts:
        sentences.insert(0, "No kernel is known to beat a library’s baseline here.")
    return " ".join(sentences)
