"""A submission is an ordinary import that has a submitter, and only a community's rights."""

from django.contrib.auth.models import User
from django.db import models, transaction

from attestations.actions.busy import unless_busy
from attestations.actions.checking import SHOWN_PROBLEMS, Check, Upload, community_source
from attestations.limits import hourly
from runs.actions.imports import discard, import_files
from runs.actions.writing import Refused
from runs.models import Run
from runs.models.imports import FileChunk, Import, ImportFile
from runs.models.run_queryset import RunQuerySet
from runs.queries.lookup import NotFound

State = Import.State
_WITHDRAWN_OUTCOME = "Withdrawn by its submitter."


class SubmissionState(models.TextChoices):
    """An import's state in its submitter's terms."""

    PENDING = "pending", "Waiting for a curator"
    PUBLISHED = "published"
    DECLINED = "declined", "Declined by a curator"
    WITHDRAWN = "withdrawn"


def state_of(batch: Import) -> SubmissionState:
    if batch.state == State.DISCARDED:
        is_withdrawn = batch.outcome == _WITHDRAWN_OUTCOME
        return SubmissionState.WITHDRAWN if is_withdrawn else SubmissionState.DECLINED
    return SubmissionState.PUBLISHED if batch.state == State.PUBLISHED else SubmissionState.PENDING


def answer_to(batch: Import) -> str:
    return batch.outcome if state_of(batch) == SubmissionState.DECLINED else ""


def held_before(batch: Import) -> RunQuerySet:
    """The runs of its preview that another import brought first."""
    digests = [row["digest"] for row in batch.preview.get("forecast", {}).get("runs", [])]
    copies = Run.objects.filter(origin__among=batch.preview.get("origins", []), superseded_by=None)
    digests += copies.values_list("manifest", flat=True)
    return Run.objects.public().filter(manifest__in=digests).exclude(id__in=batch.runs.all())


def find_submission(account: User, number: int) -> Import:
    if batch := account.imports.exclude(community={}).filter(id=number).first():
        return batch
    raise NotFound("You have no submission with that number.")


@unless_busy()
def submit(check: Check, *, account: User) -> tuple[Import, bool]:
    """The submission, and whether it is new. `check` is one made for this account."""
    if waiting := _already_sent(check.upload, account):
        return waiting, False
    if not check.can_be_sent:
        problems = (check.errors or check.refusals)[:SHOWN_PROBLEMS]
        raise Refused("\n".join(map(str, problems)))
    hourly("submissions").spend(f"account {account.pk}")
    with transaction.atomic():
        # The second request of a double click waits here, and then finds the first.
        User.objects.select_for_update().get(pk=account.pk)
        if waiting := _already_sent(check.upload, account):
            return waiting, False
        batch = import_files(
            check.upload.files,
            actor=account.get_username(),
            options=check.upload.options,
            submitter=account,
            community=community_source(account),
        )
    return batch, True


def _already_sent(upload: Upload, account: User) -> Import | None:
    waiting = account.imports.exclude(state__in=[State.PUBLISHED, State.DISCARDED])
    for batch in waiting.filter(files__sha256=upload.checksums[0]).prefetch_related("files"):
        checksums = sorted(file.sha256 for file in batch.files.all())
        if (checksums, batch.options) == (upload.checksums, upload.options):
            return batch
    return None


@unless_busy()
def withdraw_submission(batch: Import, *, actor: str) -> None:
    """Its files are erased, so that no curator can reopen and publish it."""
    with transaction.atomic():
        batch.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if batch.state == State.PUBLISHED:
            raise Refused("This is published already. To have a run retracted, report it.")
        if batch.state != State.DISCARDED:
            discard(batch, actor=actor, reason=_WITHDRAWN_OUTCOME)
        checksums = set(batch.files.values_list("sha256", flat=True))
        batch.files.all().delete()
        shared = ImportFile.objects.filter(sha256__in=checksums).values("sha256")
        FileChunk.objects.filter(sha256__in=checksums).exclude(sha256__in=shared).delete()
        batch.preview, batch.outcome = {}, _WITHDRAWN_OUTCOME
        batch.save()
