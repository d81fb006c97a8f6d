"""Recomputes what is derived, from the stored manifests and corrections, and names what differs."""

from collections.abc import Iterator

from runs import derived
from runs.actions.verify.corrections import correction_differences
from runs.actions.verify.manifests import hardware_differences, manifest_differences
from runs.actions.verify.originals import original_differences
from runs.actions.verify.snapshots import snapshot_differences
from runs.db.snapshot import snapshot
from runs.importers.options import Progress, no_progress

Differences = Iterator[str]
_CHECKS = (
    manifest_differences,
    hardware_differences,
    derived.differences,
    correction_differences,
    original_differences,
    snapshot_differences,
)


def differences(progress: Progress = no_progress) -> Differences:
    with snapshot():
        for number, check in enumerate(_CHECKS, 1):
            found = False
            for difference in check():
                found = True
                yield difference
            if found and check is manifest_differences:
                # Nothing can be derived from damaged text.
                return
            progress("Verifying", number, len(_CHECKS))
