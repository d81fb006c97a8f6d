"""The corrections that admin offers for runs, for whole imports and for protocols."""

from functools import partial
from typing import Any

from django import forms

from runs.actions import corrections, runners, trust
from runs.actions.import_effects import reached_by
from runs.actions.recording import Runs, fixed
from runs.admin.reasons import ReasonForm, reason_action
from runs.admin.superseding import SupersedeForm
from runs.models import RUN_MODELS, Import, Run, ServingRun
from runs.models.replacement import replacements_of
from runs.models.run_queryset import in_state
from runs.policy.states import CORRECTIONS, RETRACTED, SUPERSEDED, WITHDRAWN, Correction

_PUBLIC = "The reason is public."
_ALSO = {
    "kept": "Runs that stay retracted, since their import is",
    "beneath": "Runs that an import had superseded before, and so does again",
    "corrected": "Among them, the runs of its corrections",
    "copies": "Among them, fuller copies from later imports",
    "back": "Earlier runs that it had replaced, and that rank again",
    "left": "Runs that stay retracted for other reasons",
    "gone": "Earlier runs that it replaces again",
}


class NoiseBandForm(ReasonForm):
    band = forms.FloatField(
        label="Noise band",
        min_value=0,
        max_value=10,
        help_text="A fraction: 0.01 is 1%.",
    )


def _said(done: str, count: int, **also: int) -> str | int:
    """The count, and each other number that is not zero, under its name."""
    others = [f"{_ALSO[name]}: {number:,}." for name, number in also.items() if number]
    return " ".join([f"{done}: {count:,}.", *others]) if others else count


def _reinstate(runs: Runs, **who: str) -> str | int:
    runs = fixed(runs)
    count = corrections.reinstate(runs, **who)
    return _said("Retractions undone", count, kept=runs.filter(in_state(RETRACTED)).count())


def _undo_supersessions(runs: Runs, **who: str) -> str | int:
    runs = fixed(runs)
    count = corrections.undo_supersessions(runs, **who)
    return _said("Supersessions undone", count, beneath=runs.filter(in_state(SUPERSEDED)).count())


def _ranked_replaced(batch: Import) -> int:
    """Of the earlier runs that it, or a later correction, replaced."""
    batches, count = [batch, *batch.later_readings], 0
    for ranked in (Run.objects.eligible(), ServingRun.objects.exclude(rank=None)):
        replaced = replacements_of(ranked.model).filter(batch__in=batches).values("run")
        count += ranked.filter(id__in=replaced).exclude(batch__in=batches).count()
    return count


def _unretracted_in(batches: list[Import]) -> int:
    return sum(
        model.objects.filter(batch__in=batches, retracted_at=None).count() for model in RUN_MODELS
    )


def _retract_import(batch: Import, **who: str) -> str | int:
    was_standing, ranked = not batch.retracted_at, _ranked_replaced(batch)
    own, later = _unretracted_in([batch]), _unretracted_in(batch.later_readings)
    count = corrections.retract_import(batch, **who)
    corrected = later - _unretracted_in(batch.later_readings)
    also = {"corrected": corrected, "copies": count - own - corrected}
    said = _said("Runs retracted", count, **also, back=_ranked_replaced(batch) - ranked)
    if was_standing and not said:
        return "The import is retracted. None of its runs was standing."
    return said


def _reinstate_import(batch: Import, **who: str) -> str | int:
    was_retracted, ranked = bool(batch.retracted_at), _ranked_replaced(batch)
    reached = reached_by(batch) if was_retracted else ()
    count = corrections.reinstate_import(batch, **who)
    left = sum(runs.filter(in_state(RETRACTED)).count() for runs in reached)
    said = _said("Runs reinstated", count, left=left, gone=ranked - _ranked_replaced(batch))
    if not was_retracted:
        return said
    first = batch.retracted_with
    if first:
        return f"Its runs stay retracted with import {first.id}, until that is reinstated."
    return said or "The import stands again."


def _can_retract(batch: Any) -> bool:
    """A retracted one may have runs that were reinstated one by one, or fuller copies."""
    if batch.retracted_at:
        return any(runs.filter(retracted_at=None).exists() for runs in reached_by(batch))
    return bool(batch.state == Import.State.PUBLISHED)


def _plain_actions(state: Correction) -> list[Any]:
    """The two buttons of a correction that needs only its time and its reason."""
    return [
        reason_action(
            f"Mark as {state.name}",
            partial(corrections.make, state),
            explanation=_PUBLIC,
            done=f"Runs marked as {state.name}: {{count}}.",
            offered=lambda run: state not in run.corrections,
        ),
        reason_action(
            f"No longer {state.name}",
            partial(corrections.undo, state),
            explanation=_PUBLIC,
            done=f"Runs no longer {state.name}: {{count}}.",
            offered=lambda run: state in run.corrections,
        ),
    ]


CORRECTION_ACTIONS = [
    reason_action(
        "Retract",
        corrections.retract,
        explanation=f"A retracted run keeps its page and loses its rank. {_PUBLIC}",
        done="Runs retracted: {count}.",
        offered=lambda run: not run.retracted_at or run.retracted_with_import,
    ),
    reason_action(
        "Reinstate",
        _reinstate,
        explanation=f"This undoes a retraction, and later imports respect that. {_PUBLIC}",
        done="Runs reinstated: {count}.",
        offered=lambda run: run.retracted_at,
    ),
    reason_action(
        "Supersede",
        corrections.supersede,
        form=SupersedeForm,
        single=True,
        explanation=f"This run loses its rank, and the two pages link to each other. {_PUBLIC}",
        done="The run is superseded.",
        offered=lambda run: not run.superseded_by_id,
    ),
    reason_action(
        "Undo supersession",
        _undo_supersessions,
        explanation=f"Each run stands on its own again. {_PUBLIC}",
        done="Runs no longer superseded: {count}.",
        offered=lambda run: run.superseded_by_id,
    ),
    reason_action(
        "Withdraw",
        corrections.withdraw,
        explanation="For legal or privacy reasons. The run, its copies, its JSON and its "
        "artifacts give way to "
        f"a notice with the digest, date and reason, and no import brings them back. {_PUBLIC}",
        done="Runs withdrawn: {count}.",
        offered=lambda run: not run.withdrawn_at,
    ),
    reason_action(
        "Undo withdrawal",
        corrections.undo_withdrawal,
        explanation=f"The run and its artifacts become public again. {_PUBLIC}",
        done="Withdrawals undone: {count}.",
        offered=lambda run: run.withdrawn_at,
    ),
]
for state in CORRECTIONS:
    if state not in (RETRACTED, SUPERSEDED, WITHDRAWN):
        CORRECTION_ACTIONS += _plain_actions(state)
RUN_ACTIONS = [
    *CORRECTION_ACTIONS,
    reason_action(
        "Queue for a rerun",
        runners.queue_reruns,
        explanation=f"An approved runner will be asked to measure it again. {_PUBLIC}",
        done="Runs queued: {count}.",
        offered=lambda run: not run.corrections and not run.rerun_obstacle,
    ),
]

IMPORT_ACTIONS = [
    reason_action(
        "Retract its runs",
        _retract_import,
        single=True,
        explanation="Every run that this import was the first to bring is retracted, with its "
        "corrected form and any fuller copy that came later. "
        f"Earlier runs that it superseded rank again. {_PUBLIC}",
        done="Runs retracted: {count}.",
        offered=_can_retract,
    ),
    reason_action(
        "Reinstate its runs",
        _reinstate_import,
        single=True,
        explanation=f"This undoes the retraction of the import as a whole. {_PUBLIC}",
        done="Runs reinstated: {count}.",
        offered=lambda batch: batch.retracted_at,
    ),
]

PROTOCOL_ACTIONS = [
    reason_action(
        "Set noise band",
        trust.set_noise_band,
        form=NoiseBandForm,
        single=True,
        explanation="Gaps below the band are too close to call. Ranks do not depend on it.",
        done="The noise band is set.",
    )
]
