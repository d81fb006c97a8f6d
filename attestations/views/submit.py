"""Check my result, and the submissions that it leads to."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from attestations.actions import submissions
from attestations.actions.checking import SHOWN_PROBLEMS, check_upload, community_source
from attestations.forms.upload import UploadForm, carried
from attestations.limits import TryLater, client_of
from attestations.views.drafts import resumed_draft
from attestations.views.forms import account_of, account_view, expired, form_page, posted
from runs.actions.ingest import label_for
from runs.actions.writing import Refused
from runs.importers.reading import FORMATS
from runs.models.run_queryset import NEWEST_FIRST
from runs.picker import previews_of, role_picker
from runs.policy.eligibility import REASONS
from runs.policy.same_work import by_case
from runs.views.rendering import render_page, requested_page


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def submit_page(request: HttpRequest) -> HttpResponse:
    form = UploadForm(resumed_draft(request) or posted(request), request.FILES)
    account, later = account_of(request), None
    context: dict[str, Any] = {}
    if form.is_valid():
        upload, wants_sending = form.upload(), "send" in request.POST
        try:
            check = check_upload(upload, account=account, client=client_of(request))
            # The button carries what was previewed, so that nothing else is sent unseen.
            is_previewed = request.POST.get("send") == upload.fingerprint
            is_meant = not check.would_repeat or "again" in request.POST
            if account and check.can_be_sent and is_previewed and is_meant:
                return redirect("submission", submissions.submit(check, account=account)[0].id)
        except TryLater as refusal:
            later = refusal
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            form.ask_for_facts(check)
            if check.errors and not form.errors:
                form.add_error(None, "Some of the upload cannot be read; the errors are above.")
            context |= {
                "check": check,
                "rows": [(row, _why_unranked(row)) for row in check.runs],
                "same_work": by_case(check.runs).items(),
                "source": community_source(account) if account else None,
                "not_sent": wants_sending,
                "unconfirmed": is_previewed and not is_meant,
            }
    return _form_page(request, form, context, later)


def submit_again(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES)
    form.full_clean()
    return _form_page(request, form, {}, expired())


def _form_page(
    request: HttpRequest, form: UploadForm, context: dict[str, Any], later: TryLater | None
) -> HttpResponse:
    context |= {"formats": FORMATS.values(), "shown_problems": SHOWN_PROBLEMS}
    tables = previews_of(context["check"].tables) if "check" in context else []
    given = form.cleaned_data if form.is_bound else {}
    context["picker"] = role_picker(tables, given.get("reading", {}), given.get("column", {}))
    if form.chosen:
        label = label_for([name for name, _ in form.chosen])
        context |= {"label": label, "carried": carried(form.chosen)}
    response = form_page(
        request, "attestations/submit.html", form, context, partials=["checked"], later=later
    )
    if form.has_error("file", "too_large"):
        response.status_code = 413
    return response


def _why_unranked(row: dict[str, Any]) -> list[str]:
    return [REASONS[reason] for reason in row["ineligibleReasons"]]


@account_view
def submission_page(request: HttpRequest, number: int) -> HttpResponse:
    assert isinstance(request.user, User)
    batch, refusal = submissions.find_submission(request.user, number), ""
    if request.method == "POST":
        try:
            submissions.withdraw_submission(batch, actor=request.user.get_username())
            return redirect("submission", number)
        except Refused as refused:
            refusal = str(refused)
    context = {
        "batch": batch,
        "state": submissions.state_of(batch),
        "answer": submissions.answer_to(batch),
        "refusal": refusal,
        "held_before": submissions.held_before(batch).with_context().order_by(*NEWEST_FIRST),
        "page": requested_page(request, batch.runs.public().with_context(), NEWEST_FIRST),
    }
    status = 409 if refusal else 200
    return render_page(request, "attestations/submission.html", context, status=status)
