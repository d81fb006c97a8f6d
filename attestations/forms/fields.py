"""What the public's forms share."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import URLValidator

from attestations.durations import UnclearDuration, parse_duration
from runs.validators import no_credential

# Terminal colours, control characters, marks that reverse text, and halves of surrogate pairs.
_UNSEEN = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff"
    r"\ud800-\udfff]"
)


class _Text(forms.CharField):
    """Refuses a credential, unless the text `is_private`: never shown to the public as typed."""

    def __init__(self, *, is_private: bool = False, **options: Any) -> None:
        super().__init__(**options)
        if not is_private:
            self.validators.append(no_credential)


class Line(_Text):
    def to_python(self, value: Any) -> str:
        return " ".join(_UNSEEN.sub("", re.sub(r"\s", " ", str(value or ""))).split())


class Passage(_Text):
    """Keeps indentation, and counts a line break as one character, as the browser does."""

    def __init__(self, **options: Any) -> None:
        limit = settings.LIMITS.note_characters
        too_long = "This has %(show_value)d characters; the limit is %(limit_value)d."
        super().__init__(
            max_length=limit,
            widget=forms.Textarea({"rows": 6}),
            error_messages={"max_length": too_long},
            **options,
        )
        # A browser would cut a long pasted log short without a word.
        del self.widget.attrs["maxlength"]

    def to_python(self, value: Any) -> str:
        text = _UNSEEN.sub("", re.sub(r"\r\n?", "\n", str(value or ""))).rstrip()
        return re.sub(r"\A\s*\n", "", text)


class Duration(Line):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, max_length=60, **options)

    def clean(self, value: Any) -> float | None:
        text = super().clean(value)
        try:
            return parse_duration(text) if text else None
        except UnclearDuration as question:
            raise forms.ValidationError(str(question)) from None


class WebLink(Line):
    def __init__(self, **options: Any) -> None:
        web = URLValidator(["http", "https"], message="Give a link that starts with https://.")
        widget = forms.TextInput({"inputmode": "url"})
        super().__init__(required=False, max_length=500, validators=[web], widget=widget, **options)


class PublicForm(forms.Form):
    """With a honeypot: a field that people do not see and that robots fill."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""

    def clean(self) -> Any:
        if self.data.get("website"):
            raise forms.ValidationError(
                "A field that must stay empty was filled in, perhaps by your browser. "
                "Nothing was saved; send the form again."
            )
        return super().clean()
