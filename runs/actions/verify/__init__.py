"""Recomputes what is derived, from the stored manifests and corrections, and names what differs."""

from runs.actions.snapshot import snapshot
from runs.actions.verify.comparing import Differences
from runs.actions.verify.groups import count_differences, coverage_differences, group_differences
from runs.actions.verify.manifests import context_differences, manifest_differences
from runs.actions.verify.runs import run_differences
from runs.importers.options import Progress, no_progress

__all__ = ["Differences", "differences"]


def differences(progress: Progress = no_progress) -> Differences:
    with snapshot():
        checks = (
            manifest_differences,
            context_differences,
            run_differences,
            group_differences,
            coverage_differences,
            count_differences,
        )
        for number, check in enumerate(checks, 1):
            found = False
            for difference in check():
                found = True
                yield difference
            if found and check is manifest_differences:
                # Nothing can be derived from damaged text.
                return
            progress("Verifying", number, len(checks))
