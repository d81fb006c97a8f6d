"""Folders, archives and compressed files, opened into plain files within the limits.

Members are written to a scratch folder under numbers, never under names that the archive chose.
"""

import bz2
import errno
import gzip
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, Any

from runs.compression import zstd
from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.tabular.workbooks import is_workbook
from runs.manifests.limits import MIB, size_text
from runs.manifests.problems import InvalidInput, printable

_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,  # A skippable frame, which pzstd writes first.
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
    RuntimeError,  # An encrypted zip, or an unknown compression method.
    ValueError,
)
_DEEPEST = 4
_ZIP_ENTRY_MARK = b"PK\x01\x02"


@dataclass
class _Budget:
    """Shared by everything inside one outer file, so that nesting cannot multiply it."""

    bytes: int
    members: int


class Unpacker:
    def __init__(self, bundle: Bundle, scratch: Path) -> None:
        self.bundle, self.limits = bundle, bundle.limits
        self.scratch_paths = (scratch / str(number) for number in count())

    def files_in(self, path: Path, name: str, named: bool = True) -> list[InputFile]:
        name = printable(name)
        try:
            if path.is_dir():
                return list(self._folder(path, name))
            if path.exists() and not path.is_file():
                path = self._saved_pipe(path, name)
            allowed = path.stat().st_size * self.limits.expansion_ratio
            allowed = max(allowed, self.limits.free_expansion_bytes)
            file = InputFile(name, path, self.limits, named)
            return list(self._open(file, _Budget(allowed, self.limits.archive_members), 0))
        except InvalidInput as failure:
            self.bundle.problems += failure.problems
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise  # A full disk is no fault of the input, so it must not be skipped as one.
            self.bundle.error(name, f"cannot be read: {error.strerror or error}")
        except _DAMAGE as error:
            self.bundle.error(name, f"is a damaged or incomplete archive: {error}")
        return []

    def _saved_pipe(self, path: Path, name: str) -> Path:
        target = next(self.scratch_paths)
        with path.open("rb") as source, target.open("wb") as sink:
            while chunk := source.read(MIB):
                sink.write(chunk)
                if sink.tell() > self.limits.upload_bytes:
                    limit = size_text(self.limits.upload_bytes)
                    raise InvalidInput.at(name, f"is past the upload limit of {limit}")
        return target

    def _folder(self, folder: Path, name: str) -> Iterator[InputFile]:
        for child in sorted(folder.iterdir()):
            if _is_clutter(child.name):
                self.bundle.skip("hidden file or folder")
            elif child.is_file() or (child.is_dir() and not child.is_symlink()):
                yield from self.files_in(child, os.path.join(name, child.name), named=False)
            else:
                self.bundle.skip("link or special file")

    def _open(self, file: InputFile, budget: _Budget, depth: int) -> Iterator[InputFile]:
        with file.path.open("rb") as stream:
            magic = stream.read(512)
        decompress = next((f for mark, f in _DECOMPRESSORS.items() if magic.startswith(mark)), None)
        if decompress:
            inner = self._decompressed(file, decompress, budget)
        elif magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            self._check_directory(file)
            if is_workbook(file.path):
                yield self._within_limits(file, budget)
                return
            inner = self._zip_members(file, budget)
        elif magic[257:262] == b"ustar":
            inner = self._tar_members(file, budget, refund=depth > 0)
        else:
            yield file
            return
        if depth == _DEEPEST:
            raise InvalidInput.at(file.name, f"is past the limit of {_DEEPEST} nested archives")
        for member in inner:
            yield from self._open(member, budget, depth + 1)

    def _decompressed(
        self, file: InputFile, decompress: Callable[[Path], Any], budget: _Budget
    ) -> Iterator[InputFile]:
        with decompress(file.path) as stream:
            yield InputFile(file.name, self._save(stream, file, budget), self.limits, file.named)

    def _check_directory(self, file: InputFile) -> None:
        # ZipFile loads its whole directory, so an absurd one is refused before it is opened.
        with file.path.open("rb") as stream:
            marks = sum(
                chunk.count(_ZIP_ENTRY_MARK) for chunk in iter(lambda: stream.read(MIB), b"")
            )
        if marks > 2 * self.limits.archive_members + 100:
            raise self._too_many_members(file)

    def _within_limits(self, workbook: InputFile, budget: _Budget) -> InputFile:
        """It stays packed, and ZipFile reads no more of a member than its stated size."""
        with zipfile.ZipFile(workbook.path) as archive:
            self._spend(sum(info.file_size for info in archive.infolist()), workbook, budget)
        return workbook

    def _zip_members(self, file: InputFile, budget: _Budget) -> Iterator[InputFile]:
        with zipfile.ZipFile(file.path) as archive:
            if len(archive.infolist()) > budget.members:
                raise self._too_many_members(file)
            for info in archive.infolist():
                if self._wanted(file, info.filename, budget, is_file=not info.is_dir()):
                    with archive.open(info) as stream:
                        yield self._member(file, info.filename, stream, budget)

    def _tar_members(self, file: InputFile, budget: _Budget, refund: bool) -> Iterator[InputFile]:
        if refund:
            budget.bytes += file.size  # Its members are the same bytes over again.
        with tarfile.open(file.path, "r:") as archive:
            for info in archive:
                if not info.isfile() and not info.isdir():
                    self.bundle.skip("link or special file")
                wanted = self._wanted(file, info.name, budget, is_file=info.isfile())
                stream = archive.extractfile(info) if wanted else None
                if stream:
                    yield self._member(file, info.name, stream, budget)
            # tarfile takes a damaged or missing header for the end, which would lose the rest.
            archive.fileobj.seek(archive.offset)
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("it breaks off before its end mark")

    def _too_many_members(self, file: InputFile) -> InvalidInput:
        limit = self.limits.archive_members
        return InvalidInput.at(file.name, f"is past the limit of {limit:,} archive members")

    def _wanted(self, file: InputFile, name: str, budget: _Budget, is_file: bool) -> bool:
        budget.members -= 1
        if budget.members < 0:
            raise self._too_many_members(file)
        if is_file and any(map(_is_clutter, PurePosixPath(name).parts)):
            self.bundle.skip("hidden file or folder")
            return False
        return is_file

    def _member(self, file: InputFile, name: str, stream: IO[bytes], budget: _Budget) -> InputFile:
        path = self._save(stream, file, budget)
        return InputFile(f"{file.name}/{printable(name)}", path, self.limits, named=False)

    def _save(self, stream: IO[bytes], file: InputFile, budget: _Budget) -> Path:
        target = next(self.scratch_paths)
        with target.open("wb") as sink:
            while chunk := stream.read(MIB):
                self._spend(len(chunk), file, budget)
                sink.write(chunk)
        return target

    def _spend(self, size: int, file: InputFile, budget: _Budget) -> None:
        budget.bytes -= size
        if budget.bytes < 0:
            raise InvalidInput.at(
                file.name,
                f"expands past the limit of {self.limits.expansion_ratio} times its size "
                f"(or {size_text(self.limits.free_expansion_bytes)}, if that is more)",
            )


def _is_clutter(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in ("..", ".benchmarks"))
