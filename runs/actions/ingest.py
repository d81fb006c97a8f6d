"""Read, plan and publish in one call."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

import runs
from runs.actions.publish import Report, apply, plan
from runs.importers.options import Progress, ReadOptions, no_progress
from runs.importers.reading import Input, read_bundle
from runs.models import Import

STARTER = Input(Path(runs.__file__).parent / "starter", "starter data")


def ingest(
    inputs: Sequence[Input | Path],
    *,
    actor: str,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    skip_invalid: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Bad input is returned in the report's errors, not raised."""
    with read_bundle(inputs, options or ReadOptions(limits=settings.LIMITS), progress) as bundle:
        planned = plan(bundle, progress)
        nothing_valid = not any(planned.report.totals.values())
        if dry_run or (planned.report.errors and (nothing_valid or not skip_invalid)):
            return planned.report
        batch = Import(label=", ".join(Path(each.name).name for each in inputs), actor=actor)
        return apply(planned, batch=batch, skip_invalid=skip_invalid, progress=progress)
