"""Keeps a form that was opened before someone's edit from reverting it."""

import json
from typing import Any

from django import forms


def _text(value: Any) -> str:
    """As a browser sends it back."""
    return "\n".join(str("" if value is None else value).strip().splitlines())


class KeepsNewerEdits(forms.Form):
    """Its field `seen` carries the initial values that the form was opened with.

    Validate and save it under one lock, so that no edit comes between the two.
    """

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(self.other_values())
        stored = [name for name in self.fields if name in self.initial and self.is_stored()]
        self._stored = {name: _text(self.initial[name]) for name in stored}
        self.initial["seen"] = json.dumps(self._stored)

    def is_stored(self) -> bool:
        """False for a row that is being added, which nobody else can have changed."""
        return True

    def other_values(self) -> dict[str, Any]:
        """What the row holds in fields that are not simply its columns."""
        return {}

    def show_again(self, **values: str) -> None:
        """Changes what the form holds when it comes back with an error."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name, value in values.items():
            self.data[name] = value

    def clean_seen(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.cleaned_data["seen"] or "{}"))
        except (TypeError, ValueError):
            raise forms.ValidationError("This form is damaged. Open it again.") from None

    def clean(self) -> Any:
        seen = self.cleaned_data.get("seen", {})
        newer = {name: now for name, now in self._stored.items() if seen.get(name, now) != now}
        if not newer:
            return super().clean()
        untouched = {n: now for n, now in newer.items() if _text(self.data.get(n)) == seen[n]}
        self.show_again(seen=self.initial["seen"], **untouched)
        changes = "; ".join(f"{self[n].label.lower()} is now “{now}”" for n, now in newer.items())
        raise forms.ValidationError(
            f"Nothing was saved, since someone changed this after you opened it: {changes}. "
            "The form has their changes, except in fields that you changed too. "
            "Look it over and save again."
        )
