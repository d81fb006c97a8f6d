"""One batch of valid manifests, with what was skipped and what was wrong."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from runs.importers.entries import (
    ArtifactInfo,
    Bounds,
    Details,
    Entry,
    RunDetails,
    SourceInfo,
    free_texts,
)
from runs.importers.options import ReadOptions
from runs.importers.readings.roles import TableReading
from runs.importers.sources import submission_origin
from runs.importers.spool import Spool
from runs.manifests import kinds
from runs.manifests.credentials import credentials_in, find_credential, redacted
from runs.manifests.manifest import ValidManifest, exact_bytes, parse_manifest
from runs.manifests.problems import InvalidInput, Problem, Where
from runs.policy.names import slugify

ARTIFACTS, BOUNDS = "artifacts", "bounds"
DOSSIER_PARTS = {"run": kinds.RUN, "protocol": kinds.PROTOCOL, "environment": kinds.ENVIRONMENT}
_REMEMBERED = 256
# About what a small object takes in memory, with its fields.
_OBJECT_BYTES = 500
MOST_PROBLEMS = 50_000
_NAMED_PRIVATE_FILES = 5


class TooManyProblems(Exception):
    """Not an InvalidInput, so that no reader collects it and carries on."""


class _Problems(list[Problem]):
    """A small compressed file can hold millions of errors, each of which takes memory."""

    is_capped = False

    def __iadd__(self, more: Iterable[Problem]) -> Self:  # type: ignore[override, misc]
        self.extend(more)
        if self.is_capped and len(self) > MOST_PROBLEMS:
            raise TooManyProblems
        return self


def _size_in_memory(manifest: ValidManifest) -> int:
    """Roughly, as Python objects, with its entry."""
    return 1500 + 6 * (len(manifest.canonical) + len(repr(manifest.metadata)))


class Bundle:
    """Use it as a context manager: its entries live in a temporary file.

    What parses, adds or puts raises InvalidInput; read each record inside `collecting()`.
    A credential is such an error, except when `restoring`: a published record must come back whole.
    """

    def __init__(self, options: ReadOptions | None = None, *, restoring: bool = False) -> None:
        self.restoring = restoring
        self.options = options or ReadOptions()
        self.limits = self.options.limits
        self.problems = _Problems()
        self.warnings: list[str] = []
        self.skipped: Counter[str] = Counter()
        # Why each log or source file stays private, by its digest.
        self.kept_private: dict[str, Problem] = {}
        self.formats: dict[str, str] = {}
        self.tables: list[TableReading] = []
        self.missing_facts: set[str] = set()
        self.used_columns: set[str] = set()
        self.used_facts: set[str] = set()
        # Reports progress, and so checks a deadline, while what was read whole is worked through.
        self.tick: Callable[[], None] = lambda: None
        self.sources: dict[str, SourceInfo] = {}
        self.spool = Spool(self.options.memory_bytes)
        self._setups: dict[tuple[tuple[str, ...], bytes], ValidManifest] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.spool.close()

    def error(self, where: Where | str, message: str) -> None:
        self.problems += [Problem.at(where, message)]

    def skip(self, reason: str, count: int = 1) -> None:
        self.tick()
        self.skipped[redacted(reason)] += count

    def warn(self, message: str) -> None:
        """Something that the uploader should know before publishing."""
        message = redacted(message)
        if message not in self.warnings:
            self.warnings.append(message)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        self.tick()
        try:
            yield
        except InvalidInput as failure:
            # A fact that every row lacks is one error.
            self.problems += [p for p in failure.problems if p not in self.problems[-4:]]

    @contextmanager
    def giving_up_on_garbage(self) -> Iterator[None]:
        """Past the limit nothing is kept, so that even --skip-invalid publishes no half a file."""
        self.problems.is_capped = True
        try:
            yield
        except TooManyProblems:
            del self.problems[MOST_PROBLEMS:]
            self.spool.close()
            self.spool, self.sources = Spool(), {}
            message = f"is past the limit of {MOST_PROBLEMS:,} errors, so reading stopped"
            self.problems.append(Problem.at("input", message))
        finally:
            self.problems.is_capped = False

    def refuse_credentials(self, value: Any, where: Where, text: str = "") -> None:
        """`text` is the value in print, if that is at hand. It is far quicker to search."""
        if self.restoring or not value or not find_credential(text or repr(value)):
            return
        problems = [Problem.at(where.at(*path), why) for path, why in credentials_in(value)]
        if problems:
            raise InvalidInput(*problems)

    def _parse(self, raw: Any, where: Where, allowed: tuple[str, ...]) -> ValidManifest:
        manifest = parse_manifest(raw, where, self.limits, allowed)
        published = {"spec": manifest.spec, "metadata": manifest.metadata}
        self.refuse_credentials(published, where, f"{manifest.canonical} {manifest.metadata}")
        return manifest

    def parse(self, raw: Any, where: Where, *allowed: str) -> ValidManifest:
        if allowed not in ((kinds.PROTOCOL,), (kinds.ENVIRONMENT,)):
            return self._parse(raw, where, allowed or tuple(kinds.SPECS))
        # Thousands of runs repeat the same few protocols and environments.
        try:
            key = (allowed, exact_bytes(raw))
        except ValueError:
            return self._parse(raw, where, allowed)
        if key not in self._setups:
            if len(self._setups) == _REMEMBERED:
                self._setups.clear()
            self._setups[key] = self._parse(raw, where, allowed)
        return self._setups[key]

    def add(
        self, raw: Any, where: Where, *allowed: str, details: Details | RunDetails | None = None
    ) -> ValidManifest:
        manifest = self.parse(raw, where, *allowed)
        self.put(manifest, where, details)
        return manifest

    def put(
        self, manifest: ValidManifest, where: Where, details: Details | RunDetails | None = None
    ) -> None:
        if details:
            self.refuse_credentials(free_texts(details), where)
        # Without what finds a field's line, which holds on to the text of its document.
        if where.find_line:
            where = replace(where, find_line=None)
        key = manifest.digest
        entry: Entry[Any]
        if manifest.kind in kinds.RUNS:
            assert not isinstance(details, Details)
            details = details or RunDetails()
            origin = submission_origin(manifest.spec)
            if origin and not details.origin:
                details = replace(details, origin=origin)
            entry = Entry(manifest, where, details)
        else:
            assert not isinstance(details, RunDetails)
            if (
                details is None
                and manifest.kind != kinds.PROJECT
                and self.spool.holds(manifest.kind, key)
            ):
                return
            details = details or Details()
            if manifest.kind == kinds.PROJECT:
                key = details.slug or slugify(manifest.metadata["name"])
                details = replace(details, slug=key)
            entry = Entry(manifest, where, details)
        self.spool.put(manifest.kind, key, entry, _size_in_memory(manifest))

    def parse_dossier(self, raw: Any, where: Where) -> dict[str, ValidManifest]:
        if not isinstance(raw, dict):
            raise InvalidInput.at(where, "must be a dossier: run, protocol and environment")
        parts = {}
        problems = [
            Problem.at(where.at(k), "is not a known key") for k in raw if k not in DOSSIER_PARTS
        ]
        for name, kind in DOSSIER_PARTS.items():
            try:
                if name not in raw:
                    raise InvalidInput.at(where.at(name), "is required in a dossier")
                parts[name] = self.parse(raw[name], where.at(name), kind)
            except InvalidInput as failure:
                problems += failure.problems
        run = parts.get("run")
        for name in ("protocol", "environment"):
            part = parts.get(name)
            if run and part and run.spec[f"{name}Digest"] != part.digest:
                message = f"does not match the {name} that comes with it, which is {part.digest}"
                problems.append(Problem.at(where.at("run", "spec", f"{name}Digest"), message))
        if problems:
            raise InvalidInput(*problems)
        return parts

    def put_dossier(
        self, parts: dict[str, ValidManifest], where: Where, details: RunDetails | None = None
    ) -> None:
        if self.wants_run(parts["run"]):
            for name, manifest in parts.items():
                if name == "run":
                    self.put(manifest, where.at(name), details)
                elif not self.spool.holds(manifest.kind, manifest.digest):
                    self.put(manifest, where.at(name))

    def add_dossier(self, raw: Any, where: Where) -> None:
        self.put_dossier(self.parse_dossier(raw, where), where)

    def wants(self, *names: str) -> bool:
        """Whether `--only` matches one of a result's names. If not, it is counted as skipped."""
        is_wanted = self.options.wants(*names)
        if not is_wanted:
            self.skip("does not match --only")
        return is_wanted

    def wants_run(self, run: ValidManifest, *other_names: str) -> bool:
        benchmark = run.spec.get("sourceNative", {}).get("benchmark", "")
        return self.wants(benchmark, run.metadata["name"], *other_names)

    def add_source(self, source: SourceInfo) -> None:
        self.refuse_credentials(vars(source), Where(f"source {source.slug}"))
        self.sources.setdefault(source.slug, source)

    def add_artifact(self, artifact: ArtifactInfo, where: Where | None = None) -> None:
        where = where or Where(f"artifact {artifact.digest}")
        self.refuse_credentials(artifact.description(), where)
        content = artifact.content or ""
        if artifact.content is not None:
            # Without looking for a field's line, which would read the file again.
            artifact = replace(artifact, found_at=str(replace(where, find_line=None)))
        found = find_credential(content)
        if found:
            line = content.count("\n", 0, found.start) + 1
            self.keep_private(artifact, f"its line {line:,} holds what looks like {found.what}")
        else:
            self._put_artifact(artifact)

    def _put_artifact(self, artifact: ArtifactInfo) -> None:
        size = sum(map(sys.getsizeof, vars(artifact).values()))
        self.spool.put(ARTIFACTS, artifact.digest, artifact, _OBJECT_BYTES + size)

    def keep_private(self, artifact: ArtifactInfo, reason: str) -> None:
        """Its result is published all the same, and the sender is told."""
        self._put_artifact(replace(artifact, private_because=reason))
        notice = Problem.at(artifact.found_at, f"{artifact.file_name} stays private: {reason}")
        notice = self.kept_private.setdefault(artifact.digest, notice)
        if len(self.kept_private) <= _NAMED_PRIVATE_FILES:
            self.warn(f"{notice}.")
        else:
            self.warn(f"More than these {_NAMED_PRIVATE_FILES} files stay private.")

    def add_bounds(self, bounds: Bounds) -> None:
        size = _OBJECT_BYTES * len(bounds.cases)
        self.spool.put(BOUNDS, bounds.workload_digest, bounds, size)

    def get(self, digest: str, *of_kinds: str) -> Entry[Any] | None:
        return next(filter(None, (self.spool.get(kind, digest) for kind in of_kinds)), None)

    def chunks(self, *of_kinds: str) -> Iterator[list[Any]]:
        for kind in of_kinds:
            yield from self.spool.chunks(kind)

    def each(self, *of_kinds: str) -> Iterator[Any]:
        for chunk in self.chunks(*of_kinds):
            yield from chunk

    def count(self, *of_kinds: str) -> int:
        return sum(self.spool.counts[kind] for kind in of_kinds)
