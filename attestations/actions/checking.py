"""Where an upload's runs would rank. It is read in a temporary folder, and nothing is kept."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from attestations.actions.busy import unless_busy
from attestations.hashing import keyed_hash
from attestations.limits import hourly
from runs.actions import repeats
from runs.actions.privacy import privacy_preview
from runs.actions.publish import forecast, plan
from runs.actions.publish.future_index import FutureIndex
from runs.actions.writing import Refused
from runs.importers.bundle import Bundle
from runs.importers.entries import SourceInfo
from runs.importers.options import Progress, ReadOptions
from runs.importers.reading import FORMATS, Input, read_bundle
from runs.importers.readings.proposal import Outline, outline_of, proposal_of
from runs.importers.readings.roles import TableReading
from runs.manifests import kinds
from runs.manifests.limits import Limits
from runs.manifests.problems import InvalidInput, Problem, printable
from runs.models import Source
from runs.policy.floors import limit_of
from runs.policy.groups import GroupIdentity
from runs.policy.names import slugify, without_addresses
from runs.queries.same_work import Setting, same_work_for
from runs.scratch import scratch_folder
from runs.tables.same_work import SameWork

SHOWN_PROBLEMS = 50
# A check runs inside a request that anyone can send, so its work is bounded.
_MOST_SECONDS = 45
_MOST_UPLOADS_UNPACKED = 5


@dataclass(frozen=True)
class Upload:
    """Named files, and the fields of ReadOptions to read them with."""

    files: list[tuple[str, bytes]]
    options: dict[str, Any]

    @property
    def checksums(self) -> list[str]:
        return sorted(hashlib.sha256(content).hexdigest() for _, content in self.files)

    def checksums_of(self, read: set[str]) -> list[str]:
        files = [file for file in self.files if repeats.is_among(file[0], read)]
        return replace(self, files=files).checksums

    @property
    def fingerprint(self) -> str:
        return keyed_hash("upload", self.checksums, self.options)


@dataclass
class Check:
    upload: Upload
    errors: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    formats: list[str] = field(default_factory=list)
    tables: list[TableReading] = field(default_factory=list)
    # Those that its formats can use, and those that they need and lack.
    facts: list[str] = field(default_factory=list)
    missing_facts: list[str] = field(default_factory=list)
    forecast: dict[str, Any] = field(default_factory=dict)
    # The forecast's runs, each with its `sameWork`.
    runs: list[dict[str, Any]] = field(default_factory=list)
    # Only for an account: why it could not send this upload, and what sending would make public.
    refusals: list[Problem] = field(default_factory=list)
    exposure: dict[str, Any] = field(default_factory=dict)
    # Whether its runs would stand beside those of a published import of the same file.
    would_repeat: bool = False

    @property
    def outline(self) -> Outline | None:
        return outline_of(self.tables, {})

    @property
    def proposal(self) -> Outline | None:
        return proposal_of(self.tables, self.skipped)

    @property
    def can_be_sent(self) -> bool:
        return bool(self.exposure) and not self.errors and not self.refusals


def sources_named_after(name: str) -> QuerySet[Source]:
    return Source.objects.filter(name__iexact=f"{name} (community)")


def community_source(account: User) -> SourceInfo:
    """The id keeps apart names that make one slug, and a name that is taken again later."""
    name = without_addresses(account.get_username())
    slug = f"community-{slugify(name)[:40]}-{account.pk}"
    # Sign-up refuses a former account's name, but admin does not.
    if sources_named_after(name).exclude(slug=slug).exists():
        name = f"{name} #{account.pk}"
    return SourceInfo(
        slug,
        f"{name} (community)",
        "community",
        attribution=f"Submitted by {name}",
    )


def check_upload(upload: Upload, *, account: User | None, client: str) -> Check:
    """Bad input is returned in the errors. May raise TryLater, or Refused if it takes too long."""
    with unless_busy():
        hourly("checks").spend(f"account {account.pk}" if account else client)
    check, in_time = Check(upload), deadline()
    try:
        with bundle_of(upload, in_time) as bundle:
            planned = plan(bundle, in_time)
            check.forecast = forecast(planned)
            check.errors, check.warnings = planned.report.errors, bundle.warnings
            check.skipped = dict(bundle.skipped)
            formats = [FORMATS[name] for name in dict.fromkeys(bundle.formats.values())]
            check.formats = [each.title for each in formats]
            check.tables = bundle.tables
            check.facts = [fact for each in formats for fact in each.all_facts]
            check.missing_facts = sorted(bundle.missing_facts)
            for earlier in repeats.earlier_imports(upload.checksums_of(planned.result_files)):
                bundle.warn(repeats.was_import(earlier))
            check.would_repeat = repeats.any_stands(upload.checksums_of(planned.adding_files))
            if account and not check.errors:
                planned = plan(bundle, in_time, community=community_source(account))
                report = planned.report
                check.refusals = report.errors
                if not report.errors:
                    # As the account's own, its runs may have other digests.
                    check.forecast = forecast(planned)
                if not report.errors and not report.new["runs"]:
                    where = upload.files[0][0]
                    check.refusals = [Problem.at(where, "holds no run that the index lacks")]
                check.exposure = privacy_preview(bundle)
            check.runs = _with_bearings(check.forecast["runs"], FutureIndex(bundle))
    except InvalidInput as failure:
        check.errors = failure.problems
    return check


def _with_bearings(rows: list[dict[str, Any]], index: FutureIndex) -> list[dict[str, Any]]:
    """What says how good a result is even in a group of its own: its floor, and the same work."""
    groups = [GroupIdentity(**row["group"]) for row in rows]
    found = same_work_for(_setting_of(group, index) for group in set(groups))
    completed = []
    for row, group in zip(rows, groups, strict=True):
        floor = index.physics(group).time_floor
        limit = limit_of(floor, row["status"], row["value"], row["unit"] or "")
        same_work = [SameWork.values_of(other) for other in found[group]]
        completed.append(row | {"floor": limit, "sameWork": same_work})
    return completed


def _setting_of(group: GroupIdentity, index: FutureIndex) -> Setting:
    manifests = (
        index.manifest(group.workload, *kinds.WORKLOADS),
        index.manifest(group.protocol, kinds.PROTOCOL),
        index.manifest(group.environment, kinds.ENVIRONMENT),
    )
    workload, protocol, environment = (each.spec if each else None for each in manifests)
    operation = index.definition(workload["operationSpecDigest"]) if workload else None
    return Setting(group, operation, workload, protocol, environment)


def deadline() -> Progress:
    end = time.monotonic() + _MOST_SECONDS

    def in_time(stage: str, done: int, total: int) -> None:
        if time.monotonic() > end:
            raise Refused(
                f"A check may take {_MOST_SECONDS} seconds. Upload fewer results at once."
            )

    return in_time


def _limits_for(upload: Upload) -> Limits:
    limits, size = settings.LIMITS, sum(len(content) for _, content in upload.files)
    ratio = _MOST_UPLOADS_UNPACKED * limits.public_upload_bytes // max(size, 1)
    # A file that is read whole takes many times its size in memory, however small it came packed.
    return replace(
        limits,
        expansion_ratio=min(limits.expansion_ratio, ratio),
        upload_bytes=limits.public_upload_bytes,
    )


@contextmanager
def bundle_of(upload: Upload, progress: Progress) -> Iterator[Bundle]:
    with scratch_folder() as folder:
        inputs = []
        for number, (name, content) in enumerate(upload.files):
            inputs.append(Input(Path(folder) / str(number), printable(name)))
            inputs[-1].path.write_bytes(content)
        options = ReadOptions(**upload.options, limits=_limits_for(upload))
        with read_bundle(inputs, options, progress) as bundle:
            yield bundle
