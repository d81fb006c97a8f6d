from dataclasses import replace
from typing import cast

from django import forms
from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic.alias_generators import to_camel

from attestations.actions.checking import Upload
from attestations.actions.tokens import account_with_token
from attestations.forms.upload import UploadForm


class PersonalToken(HttpBearer):
    openapi_description = "A personal token, made on the account page."

    def __call__(self, request: HttpRequest) -> User:
        if account := super().__call__(request):
            return account
        raise HttpError(
            401, "Send a valid personal token as “Authorization: Bearer TOKEN”. See /account."
        )

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return account_with_token(token.strip())


personal_token = PersonalToken()


def without_token(request: HttpRequest) -> AnonymousUser | None:
    """Admits a visitor to a public site. Put it before `personal_token`, which judges the rest."""
    return None if settings.PRIVATE or "Authorization" in request.headers else AnonymousUser()


def caller(request: HttpRequest) -> User:
    return cast(User, request.auth)  # type: ignore[attr-defined]


def caller_if_any(request: HttpRequest) -> User | None:
    account = caller(request)
    return account if account.is_authenticated else None


def upload_of(request: HttpRequest, form: UploadForm) -> Upload:
    """A mistyped fact is no field of the form. Passed on, it gets the readers' warning."""
    upload = form.upload()
    unknown = {name: request.POST.get(name, "") for name in request.POST if name not in form.data}
    return replace(upload, options=upload.options | {"facts": upload.options["facts"] | unknown})


def validate(form: forms.Form) -> None:
    if not form.is_valid():
        wrong = (
            " ".join(map(str, errors if name == "__all__" else [f"{to_camel(name)}:", *errors]))
            for name, errors in form.errors.items()
        )
        raise HttpError(413 if form.has_error("file", "too_large") else 400, " ".join(wrong))
