"""Runs the command that the operator typed, and reads what it wrote with the importers."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from runs.importers.bundle import DOSSIER_PARTS, Bundle
from runs.importers.options import ReadOptions
from runs.importers.reading import Input, read_bundle
from runs.manifests import kinds
from runs.manifests.manifest import envelope
from runs.manifests.problems import InvalidInput

PLACEHOLDER = "{output}"
# Is shown what was read, even if that has errors.
OnRead = Callable[[Bundle], None] | None


class CommandFailed(Exception):
    """Its message is fit to be public. `results` are its dossiers, if the tool said what failed."""

    def __init__(self, status: int, results: list[dict[str, Any]]) -> None:
        super().__init__(f"The benchmark command exited with status {status}.")
        has_failure = any(result["run"]["spec"]["status"] != "passed" for result in results)
        self.results = results if has_failure else []


def is_our_token(variable: str) -> bool:
    """Code that is measured has no business with one, so its environment leaves them out."""
    return variable.startswith("KERNELINDEX_") and variable.endswith("_TOKEN")


def measure(
    command: Sequence[str], output: Path | None, options: ReadOptions, on_read: OnRead = None
) -> list[dict[str, Any]]:
    """One repetition's dossiers, from `{output}`, else from `output`, else from standard output."""
    with tempfile.TemporaryDirectory(prefix="kernelindex-") as scratch:
        target = output or Path(scratch) / "result.json"
        before = _written_at(target)
        to_file = output is not None or any(PLACEHOLDER in word for word in command)
        words = [word.replace(PLACEHOLDER, str(target)) for word in command]
        environment = {k: v for k, v in os.environ.items() if not is_our_token(k)}
        try:
            done = subprocess.run(
                words, env=environment, stdout=sys.__stderr__ if to_file else subprocess.PIPE
            )
        except OSError as error:
            raise InvalidInput.at(words[0], f"cannot be started: {error.strerror}") from None
        facts = {"observed_at": datetime.now(UTC).isoformat(), **options.facts}
        results = []
        try:
            if not to_file:
                target.write_bytes(done.stdout)
            elif _written_at(target) == before:
                raise InvalidInput.at(str(output or PLACEHOLDER), "was not written by the command")
            results = _dossiers(
                Input(target, "the command's output"), replace(options, facts=facts), on_read
            )
        except InvalidInput:
            if not done.returncode:
                raise
        if done.returncode:
            raise CommandFailed(done.returncode, results)
        return results


def _written_at(path: Path) -> int:
    return max(
        (each.stat().st_mtime_ns for each in (path, *path.rglob("*")) if each.exists()), default=0
    )


def _dossiers(output: Input, options: ReadOptions, on_read: OnRead) -> list[dict[str, Any]]:
    dossiers = []
    with read_bundle([output], options) as bundle:
        if on_read:
            on_read(bundle)
        if bundle.problems:
            raise InvalidInput(*bundle.problems)
        for run in bundle.each(kinds.RUN):
            digests = {
                name: run.manifest.spec.get(f"{name}Digest", run.manifest.digest)
                for name in DOSSIER_PARTS
            }
            parts = {name: bundle.get(digests[name], kind) for name, kind in DOSSIER_PARTS.items()}
            # Metadata may hold paths and names, and the server needs none of it.
            dossiers.append(
                {
                    name: envelope(p.manifest.kind, p.manifest.spec, {"name": "rerun"})
                    for name, p in parts.items()
                    if p
                }
            )
    if not dossiers:
        raise InvalidInput.at(output.name, "holds no result")
    return dossiers
