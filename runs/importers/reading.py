"""Reads a batch of paths into a bundle, choosing each file's format by its content."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from runs.importers import catalog, manifests
from runs.importers.advice import advice_for
from runs.importers.archives import Unpacker
from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.formats import (
    cutlass,
    google_benchmark,
    hipblaslt,
    kernelbench,
    liger,
    measure,
    nvbench,
    pytest_benchmark,
    sglang,
    sol_leaderboard,
    table,
    traces,
    triton,
    vllm,
)
from runs.importers.formats.kernelbot import popcorn
from runs.importers.formats.kernelbot import rows as kernelbot
from runs.importers.formats.profiles import nsight_compute, nsight_systems, rocprof, torch_profiler
from runs.importers.options import Progress, ReadOptions, no_progress
from runs.importers.results.facts import warn_of_idle_facts
from runs.manifests import kinds
from runs.scratch import scratch_folder

# In the order in which they are tried and read.
FORMATS = {
    module.FORMAT.name: module.FORMAT
    for module in (
        catalog,
        # Before the manifests, since the code in its files may mention anything.
        measure,
        manifests,
        vllm,
        sglang,
        pytest_benchmark,
        nvbench,
        google_benchmark,
        kernelbot,
        popcorn,
        sol_leaderboard,
        traces,
        kernelbench,
        liger,
        cutlass,
        hipblaslt,
        nsight_compute,
        nsight_systems,
        rocprof,
        torch_profiler,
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
    options = options or ReadOptions()
    saved_facts = options.reading.get("facts", {})
    with Bundle(replace(options, facts=options.all_facts)) as bundle:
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
        _report_idle_columns(bundle)
        if "observed_at" in bundle.used_facts & (saved_facts.keys() - options.facts.keys()):
            bundle.warn(f"The date {saved_facts['observed_at']} comes from the saved reading.")
        warn_of_idle_facts(bundle, {name for each in FORMATS.values() for name in each.all_facts})
        yield bundle


def _report_idle_columns(bundle: Bundle) -> None:
    """A mistyped heading would leave the very reading that it was meant to correct."""
    idle = [heading for heading in bundle.options.columns if heading not in bundle.used_columns]
    if idle and bundle.tables:
        known = ", ".join(bundle.tables[0].roles)[:500]
        bundle.error("--column", f"no table has the heading {idle[0]!r}; the first has {known}")
    elif idle and not bundle.problems:
        bundle.warn("Column roles were given, but no table that takes them was read.")


def _format_list() -> str:
    return "The formats are: " + ", ".join(FORMATS) + "."


def _format_of(file: InputFile, forced: str) -> str | None:
    if forced and file.named:
        return forced
    candidates = [FORMATS[forced]] if forced else list(FORMATS.values())
    if file.is_code:
        candidates = [format for format in candidates if format.takes_code]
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
        bundle.error(file.where, f"is in no known format. {advice_for(file)} {_format_list()}")


def _read_files(files: list[InputFile], bundle: Bundle, progress: Progress) -> None:
    forced = bundle.options.format
    if forced and forced not in FORMATS:
        bundle.error("--format", f"{forced!r} is not a format. {_format_list()}")
        return
    by_format: dict[str, list[InputFile]] = {name: [] for name in FORMATS}
    for file in files:
        file.on_progress = lambda position: progress("Reading", 0, 1)
        name = _format_of(file, forced)
        if name:
            by_format[name].append(file)
            bundle.formats[file.name] = name
        else:
            _report_unrecognised(file, bundle)
    meter = _Meter(progress, sum(file.size for group in by_format.values() for file in group))
    bundle.tick, done = meter.tick, 0
    for name, group in by_format.items():
        for file in group:
            file.on_progress = partial(meter.reach, done)
            done += file.size
        if group:
            with bundle.collecting():
                FORMATS[name].read(group, bundle)
            meter.reach(done, 0)


class _Meter:
    def __init__(self, progress: Progress, total: int) -> None:
        self.progress, self.total, self.done, self.ticks = progress, total, 0, count(1)

    def reach(self, file_start: int, position: int) -> None:
        self.done = file_start + position
        self.progress("Reading", self.done, self.total)

    def tick(self) -> None:
        if next(self.ticks) % 64 == 0:
            self.reach(self.done, 0)
