"""Reads a batch of paths into a bundle, choosing each file's format by its content."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from runs.importers import catalog, manifests
from runs.importers.archives import Unpacker
from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.formats import (
    cutlass,
    google_benchmark,
    kernelbench,
    liger,
    nvbench,
    pytest_benchmark,
    sol_leaderboard,
    table,
    traces,
    triton,
)
from runs.importers.options import Progress, ReadOptions, no_progress
from runs.manifests import kinds
from runs.scratch import scratch_folder

# In the order in which they are tried and read.
FORMATS = {
    module.FORMAT.name: module.FORMAT
    for module in (
        catalog,
        manifests,
        pytest_benchmark,
        nvbench,
        google_benchmark,
        sol_leaderboard,
        traces,
        kernelbench,
        liger,
        cutlass,
        table,
        triton,
    )
}


class Input(NamedTuple):
    """A file or folder, and what messages call it."""

    path: Path
    name: str


@contextmanager
def read_bundle(
    inputs: Sequence[Input | Path],
    options: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> Iterator[Bundle]:
    """Never raises for bad input: what is wrong is in the bundle's `problems`."""
    with Bundle(options) as bundle:
        with scratch_folder() as scratch:
            unpacker = Unpacker(bundle, Path(scratch))
            named = [i if isinstance(i, Input) else Input(i, str(i)) for i in inputs]
            files = [file for each in named for file in unpacker.files_in(*each)]
            with bundle.giving_up_on_garbage():
                _read_files(files, bundle, progress)
        if not bundle.formats and not bundle.problems:
            names = ", ".join(each.name for each in named) or "input"
            bundle.error(names, f"holds no file in a known format. {_format_list()}")
        if not (bundle.problems or bundle.skipped or bundle.count(*kinds.SPECS)):
            bundle.warn("The input is in a known format, but holds no results.")
        yield bundle


def _format_list() -> str:
    return "The formats are: " + "; ".join(f"{f.name} ({f.title})" for f in FORMATS.values()) + "."


def _format_of(file: InputFile, forced: str) -> str | None:
    if forced and file.named:
        return forced
    candidates = [FORMATS[forced]] if forced else FORMATS.values()
    return next((format.name for format in candidates if format.recognises(file)), None)


def _report_unrecognised(file: InputFile, bundle: Bundle) -> None:
    if not file.named:
        bundle.skip("file in no known format")
    elif not file.head().strip():
        bundle.error(file.where, "is empty")
    else:
        first = next(file.documents(), None) if file.looks_like_json else None
        if first and first.problems:
            bundle.problems += first.problems
        bundle.error(file.where, f"is in no known format. {_format_list()}")


def _read_files(files: list[InputFile], bundle: Bundle, progress: Progress) -> None:
    forced = bundle.options.format
    if forced and forced not in FORMATS:
        bundle.error("--format", f"{forced!r} is not a format. {_format_list()}")
        return
    by_format: dict[str, list[InputFile]] = {name: [] for name in FORMATS}
    for file in files:
        if name := _format_of(file, forced):
            by_format[name].append(file)
            bundle.formats[file.name] = name
        else:
            _report_unrecognised(file, bundle)
    total = sum(file.size for group in by_format.values() for file in group)
    done = 0
    for name, group in by_format.items():
        for file in group:
            file.on_progress = _reporter(progress, done, total)
            done += file.size
        if group:
            with bundle.collecting():
                FORMATS[name].read(group, bundle)
            progress("Reading", done, total)


def _reporter(progress: Progress, before: int, total: int) -> Callable[[int], None]:
    return lambda position: progress("Reading", before + position, total)
