"""What the checks share."""

from collections.abc import Iterator
from typing import Any

from runs.actions.flags import Findings
from runs.manifests.manifest import ValidManifest
from runs.manifests.validation import shown
from runs.models import (
    Manifest,
    Run,
)

Differences = Iterator[str]


def compare(subject: str, stored: Any, expected: dict[str, Any]) -> Differences:
    for column, value in expected.items():
        if (found := getattr(stored, column)) != value:
            yield f"{subject}: {column} is {shown(found)}, but should be {shown(value)}"


def valid(manifest: Manifest) -> ValidManifest:
    return ValidManifest(
        manifest.kind, manifest.digest, manifest.canonical, manifest.spec, manifest.metadata
    )


def flag_differences(flags: Any, findings: Findings) -> Differences:
    stored = {(f.run_id, f.code): f.holds for f in flags.filter(applies=True)}
    expected = {key: finding.holds for key, (_, finding) in findings.items()}
    for run_id, code in sorted({key for key, _ in stored.items() ^ expected.items()}):
        yield f"run {Run.objects.get(id=run_id).digest}: its flag {code} does not match the check"
