"""Rebuilds an empty site from an export, honouring the tables of our own."""

from collections.abc import Sequence
from pathlib import Path

from django.db import DataError, IntegrityError

from runs.actions.editorial import hide_credentials
from runs.actions.originals import keep_originals
from runs.actions.publish import ImportReport, apply, plan
from runs.actions.verify.snapshots import snapshot_differences
from runs.actions.writing import writing
from runs.archive.restoring import lifted_limits, read_export, restore_site_tables
from runs.derived import refresh_everything
from runs.importers.archives import Unpacker
from runs.importers.bundle import Bundle
from runs.importers.options import Progress, ReadOptions, no_progress
from runs.importers.reading import Input
from runs.manifests.problems import InvalidInput, Problem
from runs.models import RUN_MODELS, Advisory, Import, Runner, Tombstone
from runs.scratch import scratch_folder


def restore(
    inputs: Sequence[Input], *, actor: str, progress: Progress = no_progress
) -> ImportReport:
    """Bad input is returned in the report's errors, and nothing is written."""
    try:
        _require_empty_site()
        if len(inputs) != 1:
            raise InvalidInput.at("--restore", "takes one export")
        with Bundle(ReadOptions(limits=lifted_limits()), restoring=True) as bundle:
            with scratch_folder() as scratch:
                files = Unpacker(bundle, Path(scratch)).files_in(*inputs[0])
                version = max((read_export(file, bundle, progress) for file in files), default=0)
            planned = plan(bundle, progress)
            if planned.report.errors:
                return planned.report
            with writing():
                _require_empty_site()
                batch = Import(label=f"restore of {Path(inputs[0].name).name}", actor=actor)
                report = apply(planned, batch=batch, progress=progress)
                if version:
                    restore_site_tables(bundle, version)
                    fault = next(snapshot_differences(), None)
                    if fault:
                        raise InvalidInput.at(inputs[0].name, fault)
                    refresh_everything()
                    hide_credentials()
                if inputs[0].path.is_file():
                    keep_originals(batch, [(Path(inputs[0].name).name, inputs[0].path)])
            return report
    except InvalidInput as failure:
        return ImportReport(errors=failure.problems)
    except (IntegrityError, DataError) as error:
        return ImportReport(errors=[Problem.at(inputs[0].name, f"contradicts itself: {error}")])


def _require_empty_site() -> None:
    if any(model.objects.exists() for model in (*RUN_MODELS, Advisory, Runner, Tombstone)):
        raise InvalidInput.at(
            "--restore", "needs a site with no runs; this one already holds a record"
        )
