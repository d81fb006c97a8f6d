"""Each implementation's licence, and where its code is."""

from collections.abc import Iterator, Sequence
from typing import Any

from runs.derived.expected import Expected, Row, columns
from runs.manifests.canonical import read_canonical
from runs.models import Artifact, Implementation
from runs.policy.availability import Code, NamedFile, code_of, source_refs


def code_columns(stated: Sequence[tuple[Row, dict[str, Any], dict[str, Any]]]) -> list[Row]:
    """For each implementation's stated columns, its spec and its metadata."""
    files = {row["source_digest"]: NamedFile() for row, *_ in stated if row["source_digest"]}
    for artifact in Artifact.objects.filter(digest__among=files).defer("content"):
        files[artifact.digest] = artifact.as_named_file
    names, rows = [f"code_{field}" for field in Code._fields], []
    for row, spec, metadata in stated:
        repository = spec["projectRevision"].get("repository", "")
        file = files.get(row["source_digest"])
        code = code_of(repository, row["license"], file, source_refs(metadata))
        rows.append(dict(zip(names, code, strict=True)))
    return rows


def of_implementations(ids: set[int]) -> Iterator[Expected]:
    stated = ("id", "source_digest", "license", "manifest__canonical", "manifest__metadata")
    rows: list[Any] = list(Implementation.objects.filter(id__among=ids).values(*stated))
    codes = code_columns(
        [
            (row, read_canonical(row["manifest__canonical"])["spec"], row["manifest__metadata"])
            for row in rows
        ]
    )
    yield columns(Implementation, {row["id"]: code for row, code in zip(rows, codes, strict=True)})
