"""Checks the files that imports kept, and the run aliases that only those files state."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from runs.actions.originals import originals_on_disk, read_original
from runs.archive.restoring import lifted_limits
from runs.db.bulk import chunked, pages
from runs.importers import catalog
from runs.importers.archives import Unpacker
from runs.importers.bundle import Bundle
from runs.importers.options import ReadOptions
from runs.manifests.problems import InvalidInput
from runs.models import Import, Run, RunAlias
from runs.models.imports import ImportFile
from runs.scratch import scratch_folder

# The tables of an export in which a row gives a run's id, with the column of its digest.
_ALIAS_TABLES = {
    "benchmark_runs": "runDigest",
    "site_manifests": "runDigest",
    "site_run_ids": "run_id",
}
_PUBLISHED = Import.objects.filter(state=Import.State.PUBLISHED, community={})


def _damaged_files() -> Iterator[str]:
    for page in pages(ImportFile.objects.all()):
        for file in page:
            try:
                if sum(map(len, read_original(file))) != file.size_bytes:
                    yield f"import {file.batch_id}: {file.name}: its size is not the recorded one"
            except InvalidInput as failure:
                yield f"import {file.batch_id}: {failure}"


def _stated_aliases(batch: Import) -> Iterator[tuple[UUID, str]]:
    with (
        originals_on_disk(batch) as inputs,
        Bundle(ReadOptions(limits=lifted_limits())) as bundle,
        scratch_folder() as scratch,
    ):
        unpacker = Unpacker(bundle, Path(scratch))
        files = (file for each in inputs for file in unpacker.files_in(*each))
        for line in (d.value for f in files if catalog.recognises(f) for d in f.documents()):
            # Other tables, and lines that the import refused.
            with suppress(KeyError, TypeError, ValueError, AttributeError):
                yield UUID(line["row"]["id"]), line["row"].get(_ALIAS_TABLES[line["table"]], "")


def _alias_differences() -> Iterator[str]:
    """The first file to state an alias decides its run, and nothing else may make one."""
    stated: set[int] = set()
    for batch in _PUBLISHED.order_by("published_at").defer("preview").iterator():
        for chunk in chunked(_stated_aliases(batch)):
            fresh = {alias: digest for alias, digest in reversed(chunk) if alias.int not in stated}
            stated.update(alias.int for alias in fresh)
            aliases = RunAlias.objects.filter(id__among=fresh).values_list("id", "run__manifest")
            stored = dict(aliases)
            named = Run.objects.filter(manifest__among=fresh.values())
            brought_by = dict(named.values_list("manifest", "batch"))
            for alias, digest in fresh.items():
                if digest in brought_by and stored.get(alias, digest) != digest:
                    yield f"run {digest}: its alias {alias} leads to {stored[alias]}"
                elif brought_by.get(digest) == batch.id and _is_lost(alias, digest, stored):
                    yield f"run {digest}: its alias {alias} is missing"
    if not _PUBLISHED.filter(files=None, runs__aliases__isnull=False).exists():
        for page in pages(RunAlias.objects.values("pk", "run__manifest")):
            for row in page:
                if row["pk"].int not in stated:
                    yield f"run {row['run__manifest']}: no import stated its alias {row['pk']}"


def _is_lost(alias: UUID, digest: str, stored: dict[UUID, str]) -> bool:
    """An export makes up an id for a run that has none, and a restore does not keep that."""
    return alias not in stored and alias != RunAlias.made_up(digest)


def original_differences() -> Iterator[str]:
    yield from list(_damaged_files()) or _alias_differences()
