"""Finds the published imports that a batch's files have been before.

Only files with runs count: a definition or a solution may well come again, with other results.
"""

from collections.abc import Container, Iterable, Set
from itertools import islice

from runs.manifests.problems import printable
from runs.models import Import
from runs.models.imports import ImportFile

MOST_NAMED = 5


def is_among(name: str, files: Set[str]) -> bool:
    """Whether an upload is one of a plan's files, or an archive that holds one."""
    name = printable(name)
    return name in files or any(each.startswith(f"{name}/") for each in files)


def earlier_imports(checksums: Iterable[str]) -> list[Import]:
    """Newest first. Each has public runs, so it is no secret from anyone."""
    files = ImportFile.objects.filter(sha256__among=set(checksums))
    batches = Import.objects.filter(id__in=files.values("batch")).defer("preview", "report")
    # Asked of each in turn: as part of the query, PostgreSQL may read every run for it.
    with_runs = (
        batch
        for batch in batches.order_by("-id")
        if batch.runs.public().exists() or batch.serving_runs.public().exists()
    )
    return list(islice(with_runs, MOST_NAMED))


def was_import(earlier: Import) -> str:
    """Names neither its files nor who brought them."""
    facts = ", ".join(f"{name}={value}" for name, value in earlier.read_options.all_facts.items())
    used = f"with the facts {printable(facts)}" if facts else "with no facts given"
    is_retracted = earlier.retracted_at or earlier.retracted_with
    since = " It has since been retracted." if is_retracted else ""
    day = f"{earlier.published_at:%Y-%m-%d}"
    return f"This file was import {earlier.id}, published on {day} {used}.{since}"


def any_stands(checksums: Iterable[str], *, but: Container[Import] = ()) -> bool:
    """Whether new runs from these files would stand beside those that they gave before."""
    others = [each for each in earlier_imports(checksums) if each not in but]
    return any(not each.retracted_at and not each.retracted_with for each in others)


def why_overtaken(batch: Import) -> str:
    """Empty unless it is a correction, and another of the same files has got ahead of it."""
    latest = batch.lineage[-1].corrected_by
    if not latest or latest in batch.lineage:
        return ""
    return (
        f"Import {latest.id} has corrected these files meanwhile, so this correction cannot be "
        f"published. Discard it, and correct the facts of import {latest.id}."
    )


def why_idle(batch: Import) -> str:
    """Empty unless it is a correction whose report changes no run."""
    report = batch.report
    new = [report.get(subject, {}).get("new") for subject in ("runs", "servingRuns")]
    if not batch.corrects_id or any(new) or report.get("superseded") or report.get("retracted"):
        return ""
    return "This correction changes no run, so there is nothing to publish."
