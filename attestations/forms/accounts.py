from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.core.validators import RegexValidator

from attestations.actions.accounts import is_retired
from attestations.actions.mail import send_mail
from attestations.forms.fields import Line, PublicForm
from runs.validators import no_credential

_PASSWORD_HELP = "At least 8 characters; not a common one, not only digits, and unlike your name."


class SignUpForm(PublicForm, auth_forms.UserCreationForm):
    # Plain letters only, so that no account can look like another.
    username = forms.CharField(
        max_length=40,
        validators=[
            RegexValidator(
                r"\A[A-Za-z0-9][A-Za-z0-9._-]*\Z",
                "Use A to Z, digits, dots, hyphens and underscores; start with a letter or digit.",
            ),
            no_credential,
        ],
        help_text="Shown with your notes and submissions.",
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )
    email = forms.EmailField(
        label="Email (optional)",
        required=False,
        max_length=254,
        help_text="Never shown. Without one, a lost password cannot be reset.",
    )

    class Meta:
        model = User
        fields = ("username", "email")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["password1"].help_text = _PASSWORD_HELP

    def clean_username(self) -> str:
        name = super().clean_username()
        if name and is_retired(name):
            raise forms.ValidationError("This name belonged to an earlier account. Choose another.")
        return name


class SignInForm(PublicForm, auth_forms.AuthenticationForm):
    pass


class ResetForm(PublicForm, auth_forms.PasswordResetForm):
    def send_mail(self, *templates_and_addresses: Any, **options: Any) -> None:
        """Django's own would tell only the log of a failure."""
        _, _, context, _, address = templates_and_addresses
        send_mail("reset", address, context, account=context["user"])


class NewPasswordForm(PublicForm, auth_forms.SetPasswordForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["new_password1"].help_text = _PASSWORD_HELP


class ChangePasswordForm(NewPasswordForm, auth_forms.PasswordChangeForm):
    pass


class _WithPassword(PublicForm):
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, data: Any, account: User) -> None:
        super().__init__(data)
        self.account = account

    def clean_password(self) -> None:
        if not self.account.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


class DeleteAccountForm(_WithPassword):
    def clean_password(self) -> None:
        if self.account.is_staff:
            raise forms.ValidationError("A staff account is deleted in admin, by a superuser.")
        super().clean_password()


class EmailForm(_WithPassword):
    email = forms.EmailField(
        label="Email address",
        required=False,
        max_length=254,
        help_text="Used to reset a lost password. Leave it empty to remove it.",
    )
    field_order = ["email", "password"]

    def __init__(self, data: Any, account: User) -> None:
        super().__init__(data, account)
        self.initial["email"] = account.email


class TokenForm(PublicForm):
    name = Line(label="Name of a new token", help_text="Such as “laptop” or “CI”.", max_length=80)
