"""A form that is sent twice, as by a double click, is acted on once."""

import hashlib
import html
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.db import OperationalError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.html import strip_tags
from django.utils.safestring import SafeData
from django_htmx.http import HttpResponseClientRefresh

from runs.db.outages import full_disk, give_back_space
from runs.models import SentForm

View = Callable[..., Any]
_IS_GUARDED = "runs.sent_once"
_REMEMBERED_FOR = timedelta(days=7)
_BUSY = "The database is busy, probably with an import. Nothing was changed; try again shortly."


def sent_once(view: View) -> View:
    """For a method of a ModelAdmin. It handles a POST in one transaction."""

    @wraps(view)
    def guarded(model_admin: Any, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        def answer() -> Any:
            return view(model_admin, request, *args, **kwargs)

        # One guarded view may call another.
        if request.method != "POST" or request.META.get(_IS_GUARDED):
            return answer()
        request.META[_IS_GUARDED] = True
        try:
            with transaction.atomic():
                return _answer_once(request, answer)
        except OperationalError as error:
            return _unsaved(model_admin, request, error)

    return guarded


class SentOnceAdmin(admin.ModelAdmin):
    """Guards the views that every ModelAdmin has. One that is added needs `sent_once` itself."""

    @sent_once
    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changelist_view(request, *args, **kwargs)

    @sent_once
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    @sent_once
    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().delete_view(request, *args, **kwargs)


def _answer_once(request: HttpRequest, answer: Callable[[], Any]) -> Any:
    # Django masks this token anew for each page that it shows, so it tells one copy of a form
    # from the next. A script that sends none has no such copy.
    if "csrfmiddlewaretoken" not in request.POST:
        return answer()
    # A request that comes at the same moment waits here until this one's transaction ends.
    sent, is_first = SentForm.objects.get_or_create(key=_key_of(request))
    if not is_first:
        return _answer_again(request, sent)
    response = answer()
    if isinstance(response, HttpResponseRedirect):
        sent.location, sent.messages = response.url, _messages_of(request)
        sent.save()
        SentForm.objects.filter(at__lt=timezone.now() - _REMEMBERED_FOR).delete()
    else:
        # A page asks something more, or shows a secret. Those that show one refuse a repeat.
        sent.delete()
    return response


def _key_of(request: HttpRequest) -> str:
    files = hashlib.sha256()
    for field in request.FILES:
        for file in request.FILES.getlist(field):
            files.update(ascii((file.name, file.size)).encode())
            for chunk in file.chunks():
                files.update(chunk)
    sent = (request.get_full_path(), sorted(request.POST.lists()), files.hexdigest())
    # Keyed, since a form may hold a password.
    return salted_hmac("sent form", ascii(sent), algorithm="sha256").hexdigest()


def _messages_of(request: HttpRequest) -> list[tuple[int, str]]:
    """As plain text. They stay in place for the next page."""
    storage: Any = messages.get_messages(request)
    found = []
    for each in storage:
        is_markup = isinstance(each.message, SafeData)
        found.append((each.level, html.unescape(strip_tags(str(each))) if is_markup else str(each)))
    storage.used = False
    return found


def _answer_again(request: HttpRequest, sent: SentForm) -> HttpResponse:
    """After a double click, the browser shows only the second answer."""
    waiting = _messages_of(request)
    for level, text in sent.messages:
        if (level, text) not in waiting:
            messages.add_message(request, level, text)
    messages.info(request, "That form was sent twice, and acted on once.")
    return HttpResponseRedirect(sent.location)


def _unsaved(model_admin: Any, request: HttpRequest, error: OperationalError) -> HttpResponse:
    if advice := full_disk(error):
        give_back_space()
    # Reading them clears them. They may tell of what was just rolled back.
    list(messages.get_messages(request))
    if request.headers.get("HX-Request"):
        messages.error(request, advice or _BUSY)
        return HttpResponseClientRefresh()
    context = {"title": "Not saved", "opts": model_admin.opts, "why": advice or _BUSY}
    context |= model_admin.admin_site.each_context(request)
    return TemplateResponse(request, "admin/curation/unsaved.html", context, status=503)
