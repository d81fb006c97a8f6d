"""What maintainers decide about their project's history."""

from collections.abc import Sequence
from typing import Any

from django import forms

from attestations.forms.fields import Line, PublicForm
from runs.history.events import Event
from runs.models import Series, Step

_LONGEST_NOTE = 500
_MOST_CHOICES = 50
ALL = "all"


class AcceptForm(PublicForm):
    which = forms.ChoiceField(label="Accept", widget=forms.RadioSelect)
    note = Line(
        label="Why is it acceptable?",
        max_length=_LONGEST_NOTE,
        help_text="It is public, such as “New driver” or “The price of an exact result”.",
    )

    def __init__(self, data: Any, event: Event, series_key: str) -> None:
        """`series_key` names the series whose page led here, if any."""
        self.choices: dict[str, tuple[str, Sequence[Step]]] = {}
        if len(event.steps) > 1:
            self.choices[ALL] = f"All {len(event.steps):,} series", event.steps
        for together in event.together:
            if len(together.members) < len(event.steps):
                label = f"The {len(together.members):,} that moved together on {together.device}"
                self.choices[f"on {together.device}"] = label, together.members
        asked_for = [step for step in event.steps if step.series.key == series_key]
        for step in (*asked_for, *event.alone[:_MOST_CHOICES]):
            label = f"{step.title}, on {step.device}: {step.change}"
            self.choices[step.series.key] = label, [step]
        # What stands out from a change of set-up is never accepted with it by default.
        together_keys = [key for key in self.choices if key.startswith("on ")]
        first = series_key if asked_for else [*together_keys, *self.choices][0]
        super().__init__(data, initial={"which": first})
        field: Any = self.fields["which"]
        field.choices = [(key, label) for key, (label, _) in self.choices.items()]

    def chosen_steps(self) -> Sequence[Step]:
        return self.choices[self.cleaned_data["which"]][1]


class JoinForm(PublicForm):
    past = forms.ChoiceField(label="Its past")
    with_other_cases = forms.BooleanField(
        label="Join this kernel’s other cases too, on every device", required=False, initial=True
    )

    def __init__(self, data: Any, pasts: Sequence[Series]) -> None:
        super().__init__(data)
        self.pasts = {each.key: each for each in pasts}
        field: Any = self.fields["past"]
        field.choices = [(each.key, f"{each.title} (until {each.last_commit})") for each in pasts]


class RetractForm(PublicForm):
    reason = Line(
        label="Why are they wrong?",
        max_length=_LONGEST_NOTE,
        help_text="Each run’s page shows it, such as “The runner was shared with another job”.",
    )
