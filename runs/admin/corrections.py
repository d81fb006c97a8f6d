"""The corrections that admin offers for runs, for whole imports and for protocols."""

from typing import Any

from django import forms

from runs.actions import corrections, runners, trust
from runs.admin.reasons import ReasonForm, reason_action
from runs.models import Import, Run

_PUBLIC = "The reason is public."


class SupersedeForm(ReasonForm):
    by = forms.CharField(
        label="The corrected run",
        max_length=300,
        help_text="Its address, its digest, or the first 8 digits of that. Import it first.",
    )

    def clean_by(self) -> Run:
        found = Run.objects.matching(self.cleaned_data["by"].rpartition("/runs/")[2])[:2]
        if len(found) != 1:
            raise forms.ValidationError(f"{'More than one' if found else 'No'} run matches this.")
        return found[0]


class NoiseBandForm(ReasonForm):
    band = forms.FloatField(
        label="Noise band",
        min_value=0,
        max_value=10,
        help_text="A fraction: 0.01 is 1%.",
    )


def _is_published(batch: Any) -> bool:
    return batch.state == Import.State.PUBLISHED


RUN_ACTIONS = [
    reason_action(
        "Retract",
        corrections.retract,
        explanation=f"A retracted run keeps its page and loses its rank. {_PUBLIC}",
        done="Runs retracted: {count}.",
        offered=lambda run: not run.retracted_at,
    ),
    reason_action(
        "Reinstate",
        corrections.reinstate,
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
        corrections.undo_supersession,
        single=True,
        explanation=f"This run stands on its own again. {_PUBLIC}",
        done="The run is no longer superseded.",
        offered=lambda run: run.superseded_by_id,
    ),
    reason_action(
        "Withdraw",
        corrections.withdraw,
        explanation="For legal or privacy reasons. The run, its JSON and its artifacts give way to "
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
    reason_action(
        "Queue for a rerun",
        runners.queue_reruns,
        explanation=f"An approved runner will be asked to measure it again. {_PUBLIC}",
        done="Runs queued: {count}.",
        offered=lambda run: not run.rerun_obstacle,
    ),
]

IMPORT_ACTIONS = [
    reason_action(
        "Retract its runs",
        corrections.retract_import,
        single=True,
        explanation=f"Every run that this import was the first to bring is retracted. {_PUBLIC}",
        done="Runs retracted: {count}.",
        offered=_is_published,
    ),
    reason_action(
        "Reinstate its runs",
        corrections.reinstate_import,
        single=True,
        explanation=f"This undoes the retraction of the import as a whole. {_PUBLIC}",
        done="Runs reinstated: {count}.",
        offered=_is_published,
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
