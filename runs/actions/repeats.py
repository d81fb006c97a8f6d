"""Finds the published imports that a batch's files have been before.

Only files with runs count: a definition or a solution may well come again, with other results.
"""

from collections.abc import Container, Iterable, Set

from django.db.models import Exists, OuterRef

from runs.manifests.problems import printable
from runs.models import Import, Run, ServingRun
from runs.models.imports import ImportFile

MOST_NAMED = 5


def is_among(name: str, files: Set[str]) -> bool:
    """Whether an upload is one of a plan's files, or an archive that holds one."""
    name = printable(name)
    return name in files or any(each.startswith(f"{name}/") for each in files)


def earlier_imports(checksums: Iterable[str]) -> list[Import]:
    """Newest first. Each has public runs, so it is no secret from anyone."""
    files = ImportFile.objects.filter(sha256__among=set(checksums))
    has_runs = Exists(Run.objects.public().filter(batch=OuterRef("id")))
    has_serving_runs = Exists(ServingRun.objects.public().filter(batch=OuterRef("id")))
    batches = Import.objects.filter(has_runs | has_serving_runs, id__in=files.values("batch"))
    return list(batches.defer("preview", "report").order_by("-id")[:MOST_NAMED])


def was_import(earlier: Import) -> str:
    """Names neither its files nor who brought them."""
    facts = ", ".join(f"{name}={value}" for name, value in earlier.read_options.all_facts.items())
    used = f"with the facts {printable(facts)}" if facts else "with no facts given"
    since = " It has since been retracted." if earlier.retracted_at else ""
    day = f"{earlier.published_at:%Y-%m-%d}"
    return f"This file was import {earlier.id}, published on {day} {used}.{since}"


def any_stands(checksums: Iterable[str], *, but: Container[Import] = ()) -> bool:
    """Whether new runs from these files would stand beside those that they gave before."""
    return any(not each.retracted_at and each not in but for each in earlier_imports(checksums))
