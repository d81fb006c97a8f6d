"""A submission is an ordinary import that has a submitter, and only a community's rights."""

from django.contrib.auth.models import User
from django.db import transaction

from attestations.actions.checking import SHOWN_PROBLEMS, Check, Upload, community_source
from attestations.actions.patience import unless_busy
from attestations.limits import hourly
from runs.actions.imports import discard, import_files
from runs.actions.writing import Refused
from runs.models.imports import FileChunk, Import, ImportFile
from runs.queries.lookup import NotFound

State = Import.State
WITHDRAWN = "Withdrawn by its submitter."


def state_of(batch: Import) -> str:
    """In a submitter's terms: pending, published, declined or withdrawn."""
    if batch.state == State.DISCARDED:
        return "withdrawn" if batch.outcome == WITHDRAWN else "declined"
    return "published" if batch.state == State.PUBLISHED else "pending"


def answer_to(batch: Import) -> str:
    return batch.outcome if state_of(batch) == "declined" else ""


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
            discard(batch, actor=actor, reason=WITHDRAWN)
        checksums = set(batch.files.values_list("sha256", flat=True))
        batch.files.all().delete()
        shared = ImportFile.objects.filter(sha256__in=checksums).values("sha256")
        FileChunk.objects.filter(sha256__in=checksums).exclude(sha256__in=shared).delete()
        batch.preview, batch.outcome = {}, WITHDRAWN
        batch.save()
