"""An import's way through admin: upload, progress, preview, then publish or discard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.forms import ModelChoiceField
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, reselect, reswap, retarget

from runs.actions import imports
from runs.actions.heartbeat import is_stalled, latest_beat
from runs.actions.originals import read_original
from runs.actions.publish.report import SUBJECTS, subject_words
from runs.actions.writing import Refused
from runs.admin.base import FlatAdmin, actor_of, link, list_of, page_of, undone_filter
from runs.admin.corrections import IMPORT_ACTIONS
from runs.admin.import_forms import NewImportForm, OptionsForm
from runs.admin.import_repeats import other_imports, would_repeat
from runs.admin.queues import register_queue
from runs.admin.reasons import reason_field
from runs.admin.sent_once import sent_once
from runs.manifests.limits import size_text
from runs.models import Run, ServingRun
from runs.models.imports import Import, ImportFile
from runs.sync.feeds import FEEDS

State = Import.State
PAGE = "admin/curation/import.html"
_LISTED_FILES = 20
_RUN_SUBJECTS = ("runs", "servingRuns")
_REPEATED = (
    "Nothing was published, since this file was imported before. "
    "Replace or retract that import, or tick “Publish it again”."
)


@contextmanager
def _reporting(tell: Callable[[str], object]) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        tell(str(refusal))
    except ValidationError as error:
        tell(" ".join(error.messages))


def _of_kind(rows: Any, kind: str) -> QuerySet[Import]:
    submissions = rows.submissions()
    return submissions if kind == "submission" else rows.exclude(id__in=submissions.values("id"))


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("submission", "Community submissions"), ("other", "Other imports")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Import]) -> QuerySet[Import]:
        kind = self.value()
        return _of_kind(queryset, kind) if kind else queryset


@admin.register(Import)
class ImportAdmin(FlatAdmin):
    list_display = ("__str__", "status", "new_runs", "uploaded_by", "created_at")
    list_filter = (
        KindFilter,
        "state",
        undone_filter("retracted_at", "Retracted", "Not retracted"),
        "created_at",
    )
    indexed_filters = ("state__exact", "state__in", "kind")
    search_fields = ("label", "uploaded_by", "actor", "=files__sha256")
    search_help_text = "A file name, a user name or a file's SHA-256."
    actions = IMPORT_ACTIONS

    def get_queryset(self, request: HttpRequest) -> QuerySet[Import]:
        corrections = Import.objects.filter(corrects=OuterRef("id")).standing()
        rows: QuerySet[Import] = super().get_queryset(request).defer("preview")
        return rows.annotate(is_corrected=Exists(corrections))

    def status(self, batch: Any) -> str:
        if batch.retracted_at or batch.retracted_with:
            return "Retracted"
        if batch.is_corrected:
            return "Corrected"
        is_lost = batch.state == State.RUNNING and is_stalled(batch)
        return "Its worker stopped" if is_lost else batch.get_state_display()

    def new_runs(self, batch: Import) -> str | None:
        counts = [batch.report[kind]["new"] for kind in _RUN_SUBJECTS if kind in batch.report]
        return f"{sum(counts):,}" if counts else None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_publish_permission(request)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("sync/<slug:feed>/", guarded(require_POST(self.sync_view)), name="runs_sync"),
            path("file/<int:file_id>/", guarded(self.download_view), name="runs_original"),
            *super().get_urls(),
        ]

    def _require_publisher(self, request: HttpRequest) -> None:
        if not self.has_publish_permission(request):
            raise PermissionDenied

    def _render(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        shared = self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, template, shared | context)

    @sent_once
    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self._require_publisher(request)
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        form = NewImportForm(data, files, label_suffix="")
        if form.is_valid():
            with _reporting(lambda why: form.add_error(None, why)):
                if url := form.cleaned_data["url"]:
                    batch = imports.import_remote(url, actor=actor_of(request))
                else:
                    batch = imports.import_files(form.named_files(), actor=actor_of(request))
                return redirect(page_of(batch))
        return self._render(
            request,
            "admin/curation/new_import.html",
            title="New import",
            form=form,
            limit=size_text(settings.LIMITS.upload_bytes),
            hosts=settings.FETCH_ALLOWED_HOSTS,
        )

    @sent_once
    def sync_view(self, request: HttpRequest, feed: str) -> HttpResponse:
        self._require_publisher(request)
        if feed not in FEEDS:
            raise Http404
        with _reporting(lambda why: messages.error(request, why)):
            return redirect(page_of(imports.import_remote(feed, actor=actor_of(request))))
        return redirect(list_of(Import))

    def download_view(self, request: HttpRequest, file_id: int) -> StreamingHttpResponse:
        self._require_publisher(request)
        file = get_object_or_404(ImportFile, id=file_id)
        headers = {
            "Content-Disposition": content_disposition_header(True, PurePosixPath(file.name).name),
            "Content-Length": file.size_bytes,
        }
        return StreamingHttpResponse(
            read_original(file), content_type="application/octet-stream", headers=headers
        )

    @sent_once
    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        batch = self.get_object(request, object_id)
        if batch is None:
            raise Http404
        # After a changed role, the new preview takes the old one's place within the page.
        is_in_place = "X-In-Place" in request.headers
        if request.headers.get("HX-Request") and request.method == "GET":
            if batch.is_active:
                return TemplateResponse(request, f"{PAGE}#progress", self._progress(request, batch))
            if not is_in_place or batch.state != State.PREVIEW or messages.get_messages(request):
                return HttpResponseClientRefresh()
        form = OptionsForm(request.POST if request.method == "POST" else None, batch)
        if form.is_bound:
            self._require_publisher(request)
        if form.is_valid():
            with _reporting(lambda why: messages.error(request, why)):
                return redirect(page_of(self._decide(request, batch, form)))
            return redirect(request.path)
        page = self._page(request, batch, form)
        if is_in_place:
            return reswap(reselect(retarget(page, "#reading"), "#reading"), "outerHTML")
        return page

    def _page(self, request: HttpRequest, batch: Import, form: OptionsForm) -> HttpResponse:
        files = list(batch.files.all()[: _LISTED_FILES + 1])
        return self._render(
            request,
            PAGE,
            title=str(batch),
            original=batch,
            form=form,
            counts=[
                (subject_words(s), batch.report[s])
                for s in SUBJECTS
                if any(batch.report.get(s, {}).values())
            ],
            files=files[:_LISTED_FILES],
            all_files_url=len(files) > _LISTED_FILES and list_of(ImportFile, batch=batch.id),
            serving_url=batch.serving_runs.exists() and list_of(ServingRun, batch=batch.id),
            runs_url=list_of(Run, batch=batch.id),
            buttons=self.buttons(request, batch),
            can_correct=self.has_correct_permission(request),
            **other_imports(batch),
            **self._progress(request, batch),
        )

    def _progress(self, request: HttpRequest, batch: Import) -> dict[str, Any]:
        return {
            "batch": batch,
            "beat": latest_beat(batch.attempt) if batch.is_active else None,
            "stalled": is_stalled(batch),
            "can_publish": self.has_publish_permission(request),
        }

    def _decide(self, request: HttpRequest, batch: Import, form: OptionsForm) -> Import:
        """Returns the import to show next."""
        actor, step = actor_of(request), request.POST.get("step")
        if request.POST.get("attempt") != str(batch.attempt):
            raise Refused("This import has changed since you saw it. Here it is as it stands.")
        replaces = step == "correct" or "replace" in request.POST
        corrects = replaces or (step == "publish" and batch.corrects_id)
        if corrects and not self.has_correct_permission(request):
            raise PermissionDenied
        if step == "correct":
            return imports.correct_facts(batch, actor=actor, options=form.options())
        if replaces:
            earlier = ModelChoiceField(Import.objects.all()).clean(request.POST["replace"])
            imports.preview_in_place_of(batch, earlier, options=form.options())
        elif step == "publish" and not form.has_changed():
            if "again" not in request.POST and would_repeat(batch):
                raise Refused(_REPEATED)
            imports.approve(batch, actor=actor, skip_invalid="skip_invalid" in request.POST)
        elif step in ("publish", "preview"):
            imports.preview_again(batch, actor=actor, options=form.options())
            if step == "publish":
                messages.warning(request, "The options changed, so check the new preview first.")
        elif step == "retry":
            imports.retry(batch, actor=actor)
        elif step == "discard":
            reason = reason_field(required=False).clean(request.POST.get("reason"))
            imports.discard(batch, actor=actor, reason=reason)
        else:
            raise BadRequest("Unknown step.")
        return batch


@admin.register(ImportFile)
class ImportFileAdmin(FlatAdmin):
    list_display = ("name", "batch", "size_bytes", "sha256", "download")
    list_select_related = ("batch",)
    indexed_filters = ("batch",)
    search_fields = ("name", "^sha256")
    readonly_fields = ("download",)

    def download(self, file: ImportFile) -> str:
        return link(reverse("admin:runs_original", args=[file.id]), "Download")


def _register_queue(label: str, kind: str, *states: State) -> None:
    def waiting() -> QuerySet[Import]:
        return _of_kind(Import.objects.filter(state__in=states), kind)

    register_queue(label, Import, waiting, state__in=",".join(states), kind=kind)


_UNDECIDED = (State.PREVIEW, State.QUEUED, State.RUNNING, State.FAILED)
_register_queue("Community submissions to review", "submission", *_UNDECIDED)
_register_queue("Imports awaiting a decision", "other", State.PREVIEW)
_register_queue("Imports not finished", "other", State.QUEUED, State.RUNNING)
_register_queue("Imports that failed", "other", State.FAILED)
