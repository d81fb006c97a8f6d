"""Runners, their queue and their reruns."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.html import format_html

from runs.actions import runners
from runs.admin.base import FlatAdmin, PublicRowForm, actor_of, link, page_of
from runs.admin.changes import watch
from runs.admin.queues import register_queue
from runs.admin.reasons import reason_action
from runs.admin.trust import public_run
from runs.models import Hardware, Rerun, RerunRequest, Runner
from runs.models.run_queryset import is_uncorrected
from runs.policy.gpus import identify
from runs.queries.trust import rerun_summary


def _token_page(
    model_admin: Any, request: HttpRequest, runner: Runner, token: str = ""
) -> HttpResponse:
    """Shows the token, in the response itself: a message would pass through a cookie.

    Without one, it asks whether to issue one.
    """
    context = model_admin.admin_site.each_context(request) | {
        "title": f"Token for {runner}",
        "opts": model_admin.opts,
        "runner": runner,
        "token": token,
        "replaces": _current_token(runner),
        "back": page_of(runner),
    }
    return TemplateResponse(request, "trust/runner_token.html", context)


def _current_token(runner: Runner) -> str:
    """Names the token that a curator agreed to replace, so that a reload replaces no other."""
    return runner.token_hash[:12]


@admin.action(description="Issue a new token", permissions=["correct"])
def issue_token(model_admin: Any, request: HttpRequest, rows: QuerySet[Runner]) -> HttpResponse:
    chosen = list(rows.filter(revoked_at=None)[:2])
    if len(chosen) != 1:
        messages.error(request, "Choose one runner that is not revoked.")
        return redirect(request.get_full_path())
    runner = chosen[0]
    if "replaces" not in request.POST:
        return _token_page(model_admin, request, runner)
    if request.POST["replaces"] != _current_token(runner):
        messages.warning(request, "Its token was replaced already, and that new one still works.")
        return redirect(page_of(runner))
    token = runners.issue_token(runner, actor=actor_of(request))
    return _token_page(model_admin, request, runner, token)


issue_token.offered = lambda runner: not runner.revoked_at  # type: ignore[attr-defined]


class RunnerForm(PublicRowForm):
    hardware = forms.ModelChoiceField(Hardware.objects.order_by("name"), required=False)
    other_hardware = forms.CharField(
        required=False,
        max_length=200,
        help_text="If it is not in the list yet: its name, such as AMD Instinct MI355X.",
    )

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        held, typed = self.cleaned_data["hardware"], self.cleaned_data["other_hardware"]
        if bool(held) == bool(typed):
            raise forms.ValidationError("Choose its hardware, or name other hardware; not both.")
        identity = Runner(operator=self.data["operator"], host=self.data["host"]).identity
        slug = held.slug if held else identify(typed).slug
        for runner in Runner.objects.filter(revoked_at=None, hardware__slug=slug):
            if runner.identity == identity:
                known = "{} is registered already. If its token is lost, issue a new one there."
                raise forms.ValidationError(format_html(known, link(page_of(runner), runner)))


@admin.register(Runner)
class RunnerAdmin(FlatAdmin):
    form = RunnerForm
    list_display = ("operator", "host", "hardware", "registered_at", "revoked_at")
    list_select_related = ("hardware",)
    list_filter = ("hardware",)
    search_fields = ("operator", "host")
    actions = [
        issue_token,
        reason_action(
            "Revoke",
            runners.revoke_runners,
            explanation="Its token stops working, and its reruns no longer verify or dispute any "
            "run.",
            done="Revoked: {count}.",
            offered=lambda runner: not runner.revoked_at,
        ),
        reason_action(
            "Reinstate",
            runners.reinstate_runners,
            explanation="Its reruns count again. It needs a new token to send more.",
            done="Reinstated: {count}.",
            offered=lambda runner: runner.revoked_at,
        ),
    ]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        more = self.get_readonly_fields(request, obj) or ("other_hardware",)
        return ("operator", "host", "hardware", *more)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("registered_at", "revoked_at", "revocation_reason") if obj else ()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def save_model(self, request: HttpRequest, obj: Runner, form: Any, change: bool) -> None:
        if name := form.cleaned_data["other_hardware"]:
            obj.hardware = runners.hardware_for_runner(name)
        obj.save()

    def response_add(
        self, request: HttpRequest, obj: Runner, post_url_continue: str | None = None
    ) -> Any:
        return _token_page(self, request, obj, runners.issue_token(obj, actor=actor_of(request)))


@admin.register(RerunRequest)
class RerunRequestAdmin(FlatAdmin):
    ordering = ("pk",)
    list_display = ("requested_at", public_run, "run__hardware")
    list_select_related = ("run__hardware",)
    list_filter = ("run__hardware",)
    search_fields = ("run__name",)
    actions = [
        reason_action(
            "Take off the queue",
            runners.unqueue_reruns,
            explanation="Runners no longer see it in their list.",
            done="Taken off the queue: {count}.",
        )
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[RerunRequest]:
        requests: Any = super().get_queryset(request)
        return requests.waiting()


def _awaiting_curator(reruns: QuerySet[Rerun]) -> QuerySet[Rerun]:
    waiting = runners.awaiting_curator(reruns.filter(is_uncorrected("run__")))
    return reruns.filter(id__among=[rerun.id for rerun in waiting])


def _of_disputed_runs(reruns: QuerySet[Rerun]) -> QuerySet[Rerun]:
    return reruns.filter(is_uncorrected("run__"), run__disputed=True)


class WaitingFilter(admin.SimpleListFilter):
    title, parameter_name = "decision", "undecided"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return [("1", "A failure waits for a curator"), ("dispute", "A dispute waits for one")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "dispute":
            return _of_disputed_runs(queryset)
        return _awaiting_curator(queryset) if self.value() else queryset


@admin.register(Rerun)
class RerunAdmin(FlatAdmin):
    list_display = ("at", public_run, "runner", "summary", "settlement")
    list_select_related = ("run__group__protocol", "runner")
    list_filter = (WaitingFilter, "outcome", "run__disputed", "runner")
    search_fields = ("run__name", "runner__operator", "runner__host")
    digest_field = "run__manifest__digest"
    readonly_fields = ("summary",)
    exclude = ("fingerprint",)
    actions = [
        reason_action(
            "Confirm the match",
            runners.confirm_matches,
            explanation="Say why this is the same implementation, workload and hardware although "
            "the digests differ. The rerun then counts.",
            done="Matched: {count}.",
            offered=lambda rerun: rerun.can_be_confirmed,
        ),
        reason_action(
            "Confirm the failure",
            runners.confirm_failures,
            explanation="Say why the fault is the run's and not the operator's. The run is then "
            "disputed, in public.",
            done="Confirmed: {count}.",
            offered=lambda rerun: rerun.awaits_curator,
        ),
        reason_action(
            "Dismiss the failure",
            runners.dismiss_failures,
            explanation="For a slip on the runner. The rerun stays on the run's page, with your "
            "reason, and disputes nothing.",
            done="Dismissed: {count}.",
            offered=lambda rerun: rerun.awaits_curator,
        ),
        reason_action(
            "Settle the dispute",
            runners.settle_disputes,
            explanation="The rerun stays on the run's page, with your reason. If it was right, "
            "retract the run as well.",
            done="Settled: {count}.",
            offered=lambda rerun: rerun.disputes,
        ),
        reason_action(
            "Undo the last decision",
            runners.undo_decisions,
            explanation="Takes back a settlement or dismissal; else a confirmed failure; else a "
            "confirmed match.",
            done="Undone: {count}.",
            offered=lambda rerun: (
                rerun.settlement or rerun.failure_confirmation or rerun.match_reason
            ),
        ),
    ]

    def summary(self, rerun: Rerun) -> str:
        return rerun_summary(rerun, rerun.run)


watch(
    lambda: map(str, _awaiting_curator(Rerun.objects.select_related("runner"))),
    leaving="Failed reruns that leave the queue",
    joining="Failed reruns that wait again",
)
register_queue(
    "Failed reruns to judge", Rerun, lambda: _awaiting_curator(Rerun.objects.all()), undecided=1
)
register_queue(
    "Reruns of disputed runs",
    Rerun,
    lambda: _of_disputed_runs(Rerun.objects.all()),
    undecided="dispute",
)
