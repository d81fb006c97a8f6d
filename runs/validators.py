"""Checks for the forms of both apps."""

from typing import Any

from django.core.exceptions import ValidationError

from runs.manifests.credentials import why_not_public


def no_credential(value: Any) -> None:
    if why := why_not_public(str(value)):
        raise ValidationError(f"This {why}.")
