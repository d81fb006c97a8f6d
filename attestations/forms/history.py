"""What a project's CI job sends."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from attestations.forms.fields import Line
from attestations.forms.upload import UploadForm
from runs.history.actions.publishing import Revision
from runs.models.tracking import LONGEST_BRANCH
from runs.policy.series import BRANCH, SHA, web_address
from runs.validators import no_credential

# Clocks differ. Far more would keep a commit the newest for ever.
_MOST_AHEAD = timedelta(days=1)


class Branch(Line):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=LONGEST_BRANCH, **options)

    def clean(self, value: Any) -> str:
        name = super().clean(value).removeprefix("refs/heads/")
        if name and not re.fullmatch(BRANCH, name):
            raise forms.ValidationError("That is not a name that git allows for a branch.")
        return name


class Percent(forms.FloatField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=1000, required=False, **options)


class CommitTime(forms.DateTimeField):
    """In ISO 8601, or as git prints it: by default, with `%ci` or with `%ct`."""

    input_formats = ["%a %b %d %H:%M:%S %Y %z", "%Y-%m-%d %H:%M:%S %z"]

    def to_python(self, value: Any) -> datetime | None:
        if re.fullmatch(r"[0-9]{9,10}", value or ""):
            return datetime.fromtimestamp(int(value), UTC)
        return super().to_python(value)


class PublishForm(UploadForm):
    commit = Line()
    branch = Branch()
    committed_at = CommitTime(
        required=False,
        error_messages={"invalid": "Give a time such as 2026-08-01T12:00:00Z."},
    )
    remote = Line(required=False, max_length=400, is_private=True)

    def clean_commit(self) -> str:
        if not re.fullmatch(SHA, sha := self.cleaned_data["commit"].lower()):
            raise forms.ValidationError("Give 7 to 64 of the commit's hexadecimal digits.")
        return sha

    def clean_committed_at(self) -> Any:
        at = self.cleaned_data["committed_at"]
        if at and not (at.year >= 1970 and at < timezone.now() + _MOST_AHEAD):
            raise forms.ValidationError("That lies in the future, or before 1970.")
        return at and at.astimezone(UTC)

    def clean_remote(self) -> str:
        """A CI job's remote often holds a password, which its web address leaves out."""
        address = web_address(self.cleaned_data["remote"])
        no_credential(address)
        return address

    def revision(self) -> Revision:
        data = self.cleaned_data
        return Revision(data["commit"], data["branch"], data["committed_at"], data["remote"])


class ReportForm(UploadForm):
    against = Branch(required=False)
    threshold = Percent()
