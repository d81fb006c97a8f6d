from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRedirect

from attestations.actions.reports import file_report
from attestations.forms.notes import ReportForm
from attestations.limits import TryLater, client_of
from attestations.models import Report
from attestations.views.forms import expired, form_page, posted
from runs.models import AnyRun
from runs.models.rerun import token_hash
from runs.queries.lookup import NotFound
from runs.queries.urls import absolute_url
from runs.views.rendering import render_page, run_view

_TEMPLATE, _PARTIALS = "attestations/report.html", ["report-form"]


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@run_view
def report(request: HttpRequest, run: AnyRun) -> HttpResponse:
    form, later = ReportForm(posted(request)), None
    if form.is_valid():
        client = client_of(request)
        browser = request.META.get("CSRF_COOKIE") or client
        try:
            key = file_report(run, form.cleaned_data, browser=browser, client=client)
        except TryLater as refusal:
            later = refusal
        else:
            path = reverse("report-state", args=[key])
            # The link is then the page's address, which a reload and the history keep.
            in_place = getattr(request, "htmx", False)
            return HttpResponseClientRedirect(path) if in_place else redirect(path)
    return _form_page(request, run, form, later)


@run_view
def report_again(request: HttpRequest, run: AnyRun) -> HttpResponse:
    return _form_page(request, run, ReportForm(request.POST), expired())


def _form_page(
    request: HttpRequest, run: AnyRun, form: ReportForm, later: TryLater | None
) -> HttpResponse:
    return form_page(request, _TEMPLATE, form, {"run": run}, partials=_PARTIALS, later=later)


@never_cache
@require_safe
def report_state(request: HttpRequest, key: str) -> HttpResponse:
    found = Report.objects.select_related("run").filter(key_hash=token_hash(key)).first()
    if not found:
        raise NotFound("No report has this link. Check that you copied all of it.")
    context = {"report": found, "private_link": absolute_url(request, request.path)}
    response = render_page(request, "attestations/report_state.html", context)
    response["X-Robots-Tag"] = "noindex"
    return response
