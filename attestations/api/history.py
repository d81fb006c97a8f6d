"""What a project's CI does: publish a commit, preview that, and ask for a report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, cast

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from ninja import Field, Form, Router, Status
from ninja.errors import HttpError
from ninja.security import HttpBearer

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.actions.checking import bundle_of, deadline
from attestations.api.check_schemas import SkippedInput, UploadError, UploadOptions
from attestations.api.readings import TablesRead, Unaccepted, UploadProblem, tables_read
from attestations.api.shared import upload_of, validate
from attestations.api.submissions import Files
from attestations.forms.history import PublishForm, ReportForm
from attestations.forms.upload import UploadForm
from attestations.limits import client_of, hourly
from runs.actions.import_job import KEPT_ERRORS
from runs.actions.publish import ImportReport
from runs.api.problem import problems
from runs.history.actions.previewing import MOST_LISTED, would_be_public
from runs.history.actions.publishing import Publication, apply_commit, as_held, plan_commit
from runs.history.api import CommitReport
from runs.history.queries.change_text import cells
from runs.history.queries.commit_report import report_on
from runs.history.queries.overview import find_project, tracking_of
from runs.history.report_markdown import as_markdown
from runs.history.tables import ProjectCommit, TrackedCommit
from runs.importers.bundle import Bundle
from runs.importers.results.facts import idle_fact
from runs.models import Project, ProjectToken
from runs.queries.urls import absolute_url
from runs.tables.shape import Shape


class ProjectBearer(HttpBearer):
    openapi_description = "A project's token, made by its maintainers or with `issue_token`."

    def __call__(self, request: HttpRequest) -> ProjectToken:
        token = super().__call__(request)
        if token:
            return token
        if request.headers.get(self.header, "").lower().startswith("bearer "):
            raise HttpError(401, "That is no project's token: it is revoked, mistyped or personal.")
        raise HttpError(401, "Send a project's token as “Authorization: Bearer TOKEN”.")

    def authenticate(self, request: HttpRequest, token: str) -> ProjectToken | None:
        return ProjectToken.objects.with_secret(token).select_related("project__tracking").first()


class PublishOptions(UploadOptions):
    commit: str
    branch: str
    committed_at: str = Field("", description="Orders the commits. Default: now.")
    remote: str = Field("", description="The repository, used if the project names none yet.")
    is_pull_request: bool = Field(False, description="If so, the default branch is refused.")


class ReportOptions(UploadOptions):
    against: str = Field("", description="A branch. Default: the project's default branch.")
    threshold: str = Field("", description="The least change, in percent.")
    allow_missing: bool = Field(False, description="Whether the report passes with cases missing.")


class RunCounts(Shape):
    new: int
    known: int


class CommitOutcome(TablesRead):
    project: str
    runs: RunCounts
    skipped: list[SkippedInput]
    keptPrivate: list[UploadError] = Field(description="Logs and source files, each with why.")
    looksPrivate: list[str] = Field(description="Home folders and hosts in what is published.")
    warnings: list[str]


class PublishedCommit(CommitOutcome):
    commit: ProjectCommit | None
    url: str = Field(description="The branch's history page.")


class PreviewedRun(Shape):
    digest: str
    implementation: str
    operation: str | None
    workload: str | None
    hardware: str | None
    status: str
    value: float | None
    unit: str | None


class PreviewedFile(Shape):
    where: str
    name: str
    kind: str
    digest: str
    sizeBytes: int | None


class WouldBePublic(Shape):
    commit: str
    branch: str
    repository: str | None
    runs: list[PreviewedRun]
    manifests: list[dict[str, Any]] = Field(description="Each new one, in full.")
    files: list[PreviewedFile] = Field(description="Those whose content anyone could read.")
    totalFiles: int


class PreviewedCommit(CommitOutcome):
    public: WouldBePublic = Field(description=f"Each list has at most {MOST_LISTED} entries.")


class LocalReport(CommitReport, TablesRead):
    markdown: str
    rows: list[list[str]] = Field(description="Each case as a table's cells.")
    warnings: list[str]


router = Router(auth=ProjectBearer(), tags=["history"])


@contextmanager
def _read(
    request: HttpRequest, form: UploadForm, project: Project, **defaults: str
) -> Iterator[Bundle]:
    """`defaults` are facts for where neither the files nor the job state them."""
    upload = upload_of(request, form)
    stated = upload.options["facts"]
    # Else a tool would name the project after the folder that it was checked out in.
    facts = defaults | stated | {"project": project.slug}
    with bundle_of(
        replace(upload, options=upload.options | {"facts": facts}), deadline()
    ) as bundle:
        ours = {idle_fact(name) for name in facts.keys() - stated.keys()}
        bundle.warnings[:] = [warning for warning in bundle.warnings if warning not in ours]
        yield bundle


def _count_upload(project: Project) -> None:
    with unless_busy():
        hourly("project_uploads").spend(f"project {project.id}")


def _token(request: HttpRequest) -> ProjectToken:
    return cast(ProjectToken, request.auth)  # type: ignore[attr-defined]


@contextmanager
def _planned(request: HttpRequest, options: PublishOptions) -> Iterator[Publication]:
    form, token = PublishForm(options.model_dump(), request.FILES), _token(request)
    validate(form)
    revision = as_held(token.project, form.revision())
    if options.is_pull_request and revision.branch == token.project.tracking.default_branch:
        refusal = f"A pull request is not published on {revision.branch}, whose results rank."
        raise HttpError(400, f"{refusal} Give --branch.")
    _count_upload(token.project)
    # The clock's date would make a job that is repeated tomorrow a new measurement.
    with _read(request, form, token.project, observed_at=str(revision.committed_at)) as bundle:
        yield plan_commit(bundle, token, revision, deadline())


def _outcome(publication: Publication, report: ImportReport) -> dict[str, Any]:
    """A CommitOutcome."""
    told, exposure = report.as_json(), publication.exposure
    kept_private = list(publication.planned.bundle.kept_private.values())
    return {
        "project": publication.token.project.slug,
        "runs": told["runs"],
        "skipped": told["skipped"],
        "keptPrivate": kept_private[:KEPT_ERRORS],
        "looksPrivate": [found["text"] for found in exposure["stated"] + exposure["findings"]],
        "warnings": report.warnings[:KEPT_ERRORS],
        **tables_read(report.tables, report.skipped),
    }


@router.post(
    "/history/publish",
    response={200: PublishedCommit, 201: PublishedCommit, 422: UploadProblem, **problems(401, 413)},
)
def publish_commit(
    request: HttpRequest, file: Files, options: Annotated[PublishOptions, Form(...)]
) -> Status[dict[str, Any]]:
    """Publishes one commit's results at once. Repeating it adds nothing, and answers 200."""
    with _planned(request, options) as publication:
        proposal = publication.planned.report.proposal
        if proposal and not options.accept:
            raise Unaccepted(proposal)
        with unless_busy(), writing_as_visitor():
            report, commit = apply_commit(publication)
    project, branch = publication.token.project, publication.revision.branch
    path = reverse("history", args=[project.slug], query={"branch": branch})
    answer = _outcome(publication, report) | {
        "commit": TrackedCommit(commit, tracking_of(project)) if commit else None,
        "url": absolute_url(request, path),
    }
    return Status(201 if report.new["runs"] else 200, answer)


# A route, not an option: a server that did not know the option would publish.
@router.post("/history/preview", response={200: PreviewedCommit, **problems(401, 413, 422)})
def preview_commit(
    request: HttpRequest, file: Files, options: Annotated[PublishOptions, Form(...)]
) -> dict[str, Any]:
    """What `/history/publish` would make public. Stores nothing."""
    with _planned(request, options) as publication:
        outcome = _outcome(publication, publication.planned.report)
        return outcome | {"public": would_be_public(publication)}


@router.post("/history/report", response={200: LocalReport, **problems(401, 413, 422)})
def report_results(
    request: HttpRequest, file: Files, options: Annotated[ReportOptions, Form(...)]
) -> dict[str, Any]:
    """Sets result files against a branch's history. Stores nothing."""
    project = _token(request).project
    _count_upload(project)
    return _report(request, project, options)


@router.post(
    "/projects/{slug}/report", auth=None, response={200: LocalReport, **problems(413, 422)}
)
def report_without_token(
    request: HttpRequest, slug: str, file: Files, options: Annotated[ReportOptions, Form(...)]
) -> dict[str, Any]:
    """As `/history/report`, for a job that has no token, such as a fork's."""
    project = find_project(slug)
    secret = request.headers.get("Authorization", "").partition(" ")[2]
    if project.tokens.with_secret(secret).exists():
        _count_upload(project)
    else:
        with unless_busy():
            hourly("checks").spend(client_of(request))
    return _report(request, project, options)


def _report(request: HttpRequest, project: Project, options: ReportOptions) -> dict[str, Any]:
    form = ReportForm(options.model_dump(), request.FILES)
    validate(form)
    branch = form.cleaned_data["against"] or tracking_of(project).default_branch
    with _read(request, form, project, observed_at=timezone.now().date().isoformat()) as bundle:
        report = report_on(
            bundle,
            project,
            branch,
            threshold=form.cleaned_data["threshold"],
            allow_missing=options.allow_missing,
        )
        return CommitReport.values_of(report) | {
            "markdown": as_markdown(request, report),
            "rows": [cells(change, report) for change in report.changes],
            "warnings": bundle.warnings[:KEPT_ERRORS],
            **tables_read(bundle.tables, bundle.skipped),
        }
