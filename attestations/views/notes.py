from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import retarget

from attestations.actions.notes import file_note, publishes_at_once
from attestations.forms.notes import NoteForm
from attestations.limits import TryLater, client_of
from attestations.models import Attestation
from attestations.models.attestation import notes_shown_on
from attestations.views.drafts import resumed_draft
from attestations.views.forms import account_of, expired, form_page, posted
from attestations.views.section import NEWEST_NOTE_FIRST, NOTES_A_PAGE, section_context
from runs.actions.writing import Refused
from runs.caching import public_page
from runs.models import AnyRun, Operation, Run
from runs.queries.lookup import find_by_slug
from runs.views.rendering import render_page, requested_page, run_view

_TEMPLATE, _PARTIALS = "attestations/attest.html", ["note-form"]


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@run_view
def attest(request: HttpRequest, run: AnyRun) -> HttpResponse:
    account, later = account_of(request), None
    form = _form(request, run)
    if draft := resumed_draft(request):
        form.initial = draft.dict()
    if form.is_valid():
        try:
            note, _ = file_note(
                form.filed_under(), form.content(), account=account, client=client_of(request)
            )
        except Refused as refusal:
            form.chosen = None
            form.add_error("measurement", str(refusal))
        except TryLater as refusal:
            later = refusal
        else:
            return _receipt(request, run, note)
    elif not form.is_bound and request.GET.get("filed") in Attestation.State.values:
        return render_page(request, _TEMPLATE, {"run": run, "filed": request.GET["filed"]})
    return _form_page(request, run, form, later)


@run_view
def attest_again(request: HttpRequest, run: AnyRun) -> HttpResponse:
    form = _form(request, run)
    form.full_clean()
    return _form_page(request, run, form, expired())


def _form(request: HttpRequest, run: AnyRun) -> NoteForm:
    signed_in = account_of(request) is not None
    return NoteForm(posted(request), run, files=request.FILES, signed_in=signed_in)


def _form_page(
    request: HttpRequest, run: AnyRun, form: NoteForm, later: TryLater | None
) -> HttpResponse:
    context = {
        "run": run,
        "at_once": publishes_at_once(account_of(request)),
        "kept_file": form.kept_file(),
    }
    return form_page(request, _TEMPLATE, form, context, partials=_PARTIALS, later=later)


def _receipt(request: HttpRequest, run: AnyRun, note: Attestation) -> HttpResponse:
    in_place, is_public = getattr(request, "htmx", False), note.state == note.State.PUBLISHED
    if in_place and is_public:
        context = section_context(run) | {"just_published": True}
        response = render_page(request, "attestations/section.html", context)
        response["HX-Reswap"] = "outerHTML show:#community:top"
        return retarget(response, "#community")
    if in_place:
        context = {"run": run, "filed": note.state}
        return render_page(request, _TEMPLATE, context, partials=_PARTIALS)
    if is_public:
        return redirect(f"{run.get_absolute_url()}#note-{note.id}")
    return redirect(f"{run.get_absolute_url()}/attest?filed={note.state}")


@require_safe
@public_page
@run_view
def notes_page(request: HttpRequest, run: AnyRun) -> HttpResponse:
    notes = notes_shown_on(run)
    page = requested_page(request, notes, NEWEST_NOTE_FIRST, size=NOTES_A_PAGE)
    data = reverse(
        "api:list_attestations" if isinstance(run, Run) else "api:list_serving_notes",
        args=[run.hex],
    )
    return render_page(request, "attestations/notes.html", section_context(run, page), json=data)


@require_safe
@public_page
def operation_notes_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation = find_by_slug(Operation, slug)
    page = requested_page(request, notes_shown_on(operation), NEWEST_NOTE_FIRST, size=NOTES_A_PAGE)
    data = reverse("api:list_operation_notes", args=[operation.slug])
    context = {"operation": operation, "page": page}
    return render_page(request, "attestations/operation_notes.html", context, json=data)
