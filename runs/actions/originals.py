"""Keeps an import's files in the database, where every web and worker process can read them."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO

from runs.importers.reading import Input
from runs.manifests.limits import MIB
from runs.manifests.problems import InvalidInput, printable
from runs.models.imports import FileChunk, Import, ImportFile
from runs.scratch import scratch_folder

CHUNK_BYTES = 2 * MIB
# A file's name and its bytes, or where they lie.
Original = tuple[str, IO[bytes] | Path]


def _pieces(content: IO[bytes] | Path) -> Iterator[bytes]:
    if isinstance(content, Path):
        with content.open("rb") as stream:
            yield from _pieces(stream)
    else:
        content.seek(0)
        yield from iter(partial(content.read, CHUNK_BYTES), b"")


def checksum_and_size(content: IO[bytes] | Path) -> tuple[str, int]:
    checksum, size = hashlib.sha256(), 0
    for piece in _pieces(content):
        checksum.update(piece)
        size += len(piece)
    return checksum.hexdigest(), size


def _unused(name: str, taken: set[str]) -> str:
    suffix = "".join(PurePosixPath(name).suffixes)
    numbered = (f"{name.removesuffix(suffix)} ({number}){suffix}" for number in count(2))
    free = next(each for each in numbered if each not in taken) if name in taken else name
    taken.add(free)
    return free


def keep_originals(batch: Import, originals: Iterable[Original]) -> None:
    """Call it inside a transaction, so that a file is held whole or not at all."""
    files, contents, names = [], {}, set[str]()
    for name, content in originals:
        name, (sha256, size) = _unused(printable(name), names), checksum_and_size(content)
        files.append(ImportFile(batch=batch, name=name, size_bytes=size, sha256=sha256))
        contents[sha256] = content
    # In one order, so that two uploads of the same files cannot deadlock.
    for sha256 in sorted(contents):
        if not FileChunk.objects.filter(sha256=sha256).exists():
            for number, piece in enumerate(_pieces(contents[sha256])):
                chunk = FileChunk(sha256=sha256, number=number, data=zlib.compress(piece, 1))
                FileChunk.objects.bulk_create([chunk], ignore_conflicts=True)
    ImportFile.objects.bulk_create(files, batch_size=500)


def read_original(file: ImportFile) -> Iterator[bytes]:
    chunks = FileChunk.objects.filter(sha256=file.sha256).values_list("data", flat=True)
    checksum = hashlib.sha256()
    for number in count():
        if (data := chunks.filter(number=number).first()) is None:
            break
        try:
            piece = zlib.decompress(data)
        except zlib.error:
            break
        checksum.update(piece)
        yield piece
    if checksum.hexdigest() != file.sha256:
        raise InvalidInput.at(file.name, "the stored copy does not match its checksum")


@contextmanager
def originals_on_disk(batch: Import) -> Iterator[list[Input]]:
    with scratch_folder() as folder:
        inputs = []
        for file in batch.files.all():
            path = Path(folder) / str(file.id)
            with path.open("wb") as sink:
                sink.writelines(read_original(file))
            inputs.append(Input(path, file.name))
        yield inputs
