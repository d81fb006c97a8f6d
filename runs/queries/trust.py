"""How far one run can be trusted: its checks, advisories, reruns and corrections."""

from functools import cached_property
from typing import NamedTuple

from runs.models import Advisory, AuditEvent, Flag, Rerun, Run
from runs.policy.evidence import Level
from runs.policy.noise import Gap, comparatives
from runs.policy.units import format_value, lower_is_better
from runs.queries.dossier import SOURCE_CODE, Dossier

MOST_LISTED = 50
_WHY_NOT = {"withheld": "withheld", "digest": "known only by digest", "none": "no public address"}


class Rung(NamedTuple):
    word: str
    reached: bool
    note: str


def rerun_summary(rerun: Rerun, run: Run) -> str:
    """In words, with the arithmetic where the two may be compared."""
    measured, listed = rerun.reading, run.reading
    if rerun.outcome == Rerun.Outcome.UNMATCHED:
        differing = " and ".join(sorted(rerun.mismatches))
        hope = " unless a curator confirms the match" if rerun.can_be_confirmed else ""
        return f"Its {differing} did not match this run's, so it does not count{hope}."
    if rerun.is_unconfirmed_failure:
        waits = " unless a curator confirms the failure" if rerun.awaits_curator else ""
        return f"The rerun gave no result. {rerun.failure} That disputes nothing{waits}."
    if measured is None or listed is None:
        return f"The rerun failed. {rerun.failure}"
    size = Gap.between(measured, listed, run.group.noise_band).size
    better, worse = comparatives(run.unit)
    direction = better if (measured.value < listed.value) == lower_is_better(run.unit) else worse
    difference = "the same as" if measured.value == listed.value else f"{size} {direction} than"
    figures = (
        f"{format_value(measured.value, run.unit)} is {difference} "
        f"the listed {format_value(listed.value, run.unit)}"
    )
    if rerun.outcome == Rerun.Outcome.INCONCLUSIVE:
        return f"The rerun is inconclusive: {figures}, but the spread is too wide to tell."
    return f"The rerun {rerun.outcome}: {figures}."


def newest_reruns(run: Run) -> list[Rerun]:
    return list(run.reruns.select_related("runner").order_by("-id")[:MOST_LISTED])


class Trust:
    def __init__(self, dossier: Dossier) -> None:
        self.dossier, self.run = dossier, dossier.run

    @cached_property
    def flags(self) -> list[Flag]:
        """Cleared ones too. A decision on one is always in the history."""
        if not self.run.flag_count and not self.run.has_history:
            return []
        return list(self.run.flags.filter(applies=True).order_by("id"))

    @property
    def standing_flags(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.stands]

    @property
    def cleared_flags(self) -> list[Flag]:
        return [flag for flag in self.flags if not flag.stands]

    @cached_property
    def advisories(self) -> list[Advisory]:
        return list(Advisory.objects.filter(exposures__run=self.run)) if self.run.exposed else []

    @cached_property
    def reruns(self) -> list[tuple[Rerun, str]]:
        if not self.run.has_history:
            return []
        return [(rerun, rerun_summary(rerun, self.run)) for rerun in newest_reruns(self.run)]

    @cached_property
    def history(self) -> list[AuditEvent]:
        if not self.run.has_history:
            return []
        return list(self.run.history.order_by("-at", "-id")[:MOST_LISTED])

    @cached_property
    def supersedes(self) -> list[Run]:
        if not self.run.has_history:
            return []
        return list(self.run.supersedes.public().order_by("id")[:MOST_LISTED])

    @property
    def in_brief(self) -> str:
        reached = [rung for rung in self.ladder if rung.reached][-1]
        unconfirmed = "" if self.run.evidence >= Level.VERIFIED else " No rerun here confirms it."
        lacking = self.missing_text if self.run.evidence >= Level.VERIFIED else ""
        return f"{reached.note}{unconfirmed} {lacking}".strip()

    @cached_property
    def missing_files(self) -> list[str]:
        """What it names that nobody can get, each with the reason."""
        implementation, places = self.run.implementation, {}
        if implementation and implementation.has_source and not implementation.code.is_public:
            places[SOURCE_CODE] = implementation.code.place
        for each in self.dossier.attachments:
            if each.role != SOURCE_CODE and not each.file.can_be_had:
                places[each.role] = each.file.place
        return [f"{role.lower()} ({_WHY_NOT[place]})" for role, place in places.items()]

    @property
    def missing_text(self) -> str:
        if not self.missing_files:
            return ""
        return f"Its {' and its '.join(self.missing_files)} cannot be had."

    @cached_property
    def ladder(self) -> list[Rung]:
        run = self.run
        needs = {
            "identified source code": run.implementation and run.implementation.has_source,
            "raw samples or logs": run.has_raw_evidence,
        }
        missing = " and ".join(need for need, met in needs.items() if not met)
        has_both = "Has source code and raw evidence."
        if self.missing_files:
            has_both = f"Names its source code and raw evidence. {self.missing_text}"
        verified, replicated = run.evidence >= Level.VERIFIED, run.evidence >= Level.REPLICATED
        rerun = "an agreeing rerun by a runner that this site’s curators approved"
        second = "agreeing reruns by two runners with different operators and hosts"
        return [
            Rung("reported", True, f"{run.source.name} states it."),
            Rung("reproducible", not missing, f"Needs {missing}." if missing else has_both),
            Rung("verified", verified, f"{'Has' if verified else 'Needs'} {rerun}."),
            Rung("replicated", replicated, f"{'Has' if replicated else 'Needs'} {second}."),
        ]
