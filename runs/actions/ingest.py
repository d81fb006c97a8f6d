"""Read, plan and publish in one call."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

import runs
from runs.actions.originals import Original, checksum_and_size, keep_originals
from runs.actions.privacy import warn_of_private
from runs.actions.publish import ImportReport, Plan, apply, plan
from runs.actions.repeats import earlier_imports, is_among, was_import
from runs.actions.writing import writing
from runs.importers.bundle import Bundle
from runs.importers.options import Progress, ReadOptions, no_progress
from runs.importers.reading import Input, read_bundle
from runs.manifests.limits import MIB, size_text
from runs.manifests.problems import InvalidInput, printable
from runs.models import Source
from runs.models.imports import Import, current_version
from runs.models.starter import STARTER_LABEL
from runs.scratch import scratch_folder
from runs.sync.feeds import FEEDS

STARTER = Input(Path(runs.__file__).parent / "starter", STARTER_LABEL)
_NAMES_IN_A_LABEL = 4


def ingest(
    inputs: Sequence[Input | Path],
    *,
    actor: str,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    skip_invalid: bool = False,
    accepts: Callable[[ImportReport], bool] = lambda report: False,
    remote: str = "",
    progress: Progress = no_progress,
) -> ImportReport:
    """Bad input is returned in the report's errors, not raised.

    A report that has a proposal is published only if `accepts` says so.
    """
    options = options or ReadOptions(limits=settings.LIMITS)
    try:
        with _rereadable(inputs) as named, read_bundle(named, options, progress) as bundle:
            planned = plan(bundle, progress)
            _warn_of_earlier_imports(planned, _files_read(named, bundle))
            if not _is_public_already(bundle):
                warn_of_private(bundle)
            # A catalog may bring nothing but sources.
            is_empty = (
                not any(bundle.spool.counts.values()) and "catalog" not in bundle.formats.values()
            )
            if dry_run or is_empty or not can_publish(planned.report, skip_invalid):
                return planned.report
            if planned.report.proposal and not accepts(planned.report):
                return planned.report
            batch = Import(
                label=label_for([each.name for each in named]),
                actor=actor,
                uploaded_by=actor,
                remote=remote,
                skip_invalid=skip_invalid,
                options=options.stored(),
            )
            with writing():
                report = publish_batch(planned, batch, progress)
                keep_originals(batch, _files_read(named, bundle))
            return report
    except InvalidInput as failure:
        return ImportReport(errors=failure.problems)


def _is_public_already(bundle: Bundle) -> bool:
    return all(
        name == "catalog" or file.startswith(f"{STARTER_LABEL}/")
        for file, name in bundle.formats.items()
    )


def _warn_of_earlier_imports(planned: Plan, files: Iterable[Original]) -> None:
    results = (content for name, content in files if is_among(name, planned.result_files))
    for earlier in earlier_imports(checksum_and_size(content)[0] for content in results):
        page = reverse("admin:runs_import_change", args=[earlier.id])
        others = (
            "Its runs that this does not supersede" if planned.report.superseded else "Its runs"
        )
        planned.bundle.warn(
            f"{was_import(earlier)} {others} stay as they are; retract or correct it at {page}"
        )


def can_publish(report: ImportReport, skip_invalid: bool) -> bool:
    return not report.errors or (skip_invalid and any(report.totals.values()))


def publish_batch(planned: Plan, batch: Import, progress: Progress) -> ImportReport:
    """Call it inside `writing()`."""
    batch.state, batch.state_at = Import.State.PUBLISHED, timezone.now()
    batch.importer_version = current_version()
    report = apply(planned, batch=batch, skip_invalid=batch.skip_invalid, progress=progress)
    if batch.remote in FEEDS:
        # A feed is named after its source, or its files name theirs.
        synced = Source.objects.filter(slug__in=[batch.remote, *planned.bundle.sources])
        synced.update(last_synced_at=batch.created_at)
    return report


def label_for(names: Sequence[str]) -> str:
    shown = ", ".join(printable(Path(name).name or name) for name in names[:_NAMES_IN_A_LABEL])
    others = len(names) - _NAMES_IN_A_LABEL
    return f"{shown} and {others:,} more" if others > 0 else shown


@contextmanager
def _rereadable(inputs: Sequence[Input | Path]) -> Iterator[list[Input]]:
    """A pipe gives its bytes once, and they are needed twice: to read and to keep."""
    with scratch_folder() as folder:
        named = [each if isinstance(each, Input) else Input(each, str(each)) for each in inputs]
        for number, (path, name) in enumerate(named):
            # What cannot be opened is reported when it is read.
            with suppress(OSError):
                if path.exists() and not path.is_file() and not path.is_dir():
                    named[number] = _saved_pipe(path, Input(Path(folder) / str(number), name))
        yield named


def _saved_pipe(pipe: Path, copy: Input) -> Input:
    limit = settings.LIMITS.upload_bytes
    with pipe.open("rb") as source, copy.path.open("wb") as sink:
        while chunk := source.read(MIB):
            if sink.write(chunk) and sink.tell() > limit:
                raise InvalidInput.at(copy.name, f"is past the upload limit of {size_text(limit)}")
    return copy


def _files_read(inputs: Sequence[Input], bundle: Bundle) -> Iterator[Original]:
    """Of a folder, only the files and archives in which an importer recognised something."""
    read = {str(path) for name in bundle.formats for path in (Path(name), *Path(name).parents)}
    for path, name in inputs:
        if os.path.isfile(path):
            yield name, path
        for folder, subfolders, files in os.walk(path):
            shown = Path(name) / Path(folder).relative_to(path)
            subfolders[:] = sorted(s for s in subfolders if printable(str(shown / s)) in read)
            for file in sorted(files):
                if printable(str(shown / file)) in read:
                    yield str(shown / file), Path(folder) / file
