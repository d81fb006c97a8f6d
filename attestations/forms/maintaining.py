"""What a project's maintainers fill in."""

from typing import Any

from django import forms

from attestations.forms.fields import Line, Passage, PublicForm
from attestations.forms.history import Branch, Percent
from runs.fresh_forms import KeepsNewerEdits
from runs.models import Operation, Project
from runs.models.maintainer import LONGEST_PROPOSED_NAME
from runs.policy.series import web_address
from runs.sync.fetching import why_not_allowed


class ClaimForm(PublicForm):
    statement = Passage(
        label="How can a curator tell that you maintain it?",
        help_text="Such as a link to a file or an issue in its repository that names this account.",
    )


class NewProjectForm(ClaimForm):
    name = Line(
        label="The project’s name",
        max_length=LONGEST_PROPOSED_NAME,
        help_text="Its address is made from it: My Kernels gives /projects/my-kernels.",
    )
    field_order = ["name", "statement"]


class SettingsForm(KeepsNewerEdits, PublicForm):
    default_branch = Branch(help_text="Only its newest results rank.")
    repository = Line(required=False, max_length=400, help_text="Commits link to it.")
    least_change = Percent(
        label="Least change, in percent", help_text="A smaller one is never called a change."
    )

    def clean_repository(self) -> str:
        given = self.cleaned_data["repository"]
        if given and not web_address(given):
            raise forms.ValidationError("Give its address, such as https://github.com/owner/name.")
        return web_address(given)

    def clean_least_change(self) -> float:
        return self.cleaned_data["least_change"] or 0


class WebhookForm(KeepsNewerEdits, PublicForm):
    webhook_url = Line(
        label="Address",
        required=False,
        max_length=1000,
        is_private=True,
        help_text="Saving makes it yours, so it stops when you leave. Empty it to remove it.",
    )

    def clean_webhook_url(self) -> str:
        url = self.cleaned_data["webhook_url"]
        if why := url and why_not_allowed(url):
            raise forms.ValidationError(f"That {why}.")
        return url


class LeastChangeForm(PublicForm):
    operation = forms.ModelChoiceField(Operation.objects.none())
    percent = Percent(
        label="Its least change, in percent", help_text="Leave it empty to use the project’s."
    )

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data)
        measured = project.series.values("workload__operation")
        field: Any = self.fields["operation"]
        field.queryset = Operation.objects.public().filter(id__in=measured).order_by("name")
