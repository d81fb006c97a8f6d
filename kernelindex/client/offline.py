"""Checks files as an import would, short of what only an index knows."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from runs.importers.options import ReadOptions
from runs.importers.reading import Input, read_bundle
from runs.importers.readings.proposal import proposal_of
from runs.importers.readings.roles import columns_of
from runs.manifests.kinds import SPECS


def validation(inputs: Sequence[Input | Path], options: ReadOptions) -> dict[str, Any]:
    with read_bundle(inputs, options) as bundle:
        manifests = [entry.manifest for entry in bundle.each(*SPECS)]
        return {
            "valid": not bundle.problems,
            "manifests": [
                {"digest": each.digest, "kind": each.kind, "name": each.metadata["name"]}
                for each in manifests
            ],
            "formats": bundle.formats,
            "columns": columns_of(bundle.tables),
            "proposal": proposal_of(bundle.tables, bundle.skipped),
            "errors": [asdict(problem) for problem in bundle.problems],
        }
