"""A remote is a URL, or the name of one of these feeds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from runs.importers.options import Progress, no_progress
from runs.importers.reading import Input
from runs.importers.sources import SOL_LEADERBOARD
from runs.scratch import scratch_folder
from runs.sync import public_catalog, sol_leaderboard
from runs.sync.fetching import Fetcher

PUBLIC_CATALOG = "public-catalog"


class Feed(NamedTuple):
    title: str
    fetch: Callable[[Fetcher, Progress], list[Input]]


FEEDS = {
    PUBLIC_CATALOG: Feed("Public KernelIndex catalog", public_catalog.fetch),
    SOL_LEADERBOARD: Feed("SOL-ExecBench leaderboard", sol_leaderboard.fetch),
}


@contextmanager
def fetched(remotes: Sequence[str], progress: Progress = no_progress) -> Iterator[list[Input]]:
    """The files last as long as the block. Raises InvalidInput if any cannot be had."""
    if not remotes:
        yield []
        return
    with scratch_folder() as folder:
        fetcher = Fetcher(Path(folder))
        yield [each for remote in remotes for each in _fetch(remote, fetcher, progress)]


def _fetch(remote: str, fetcher: Fetcher, progress: Progress) -> list[Input]:
    if remote in FEEDS:
        return FEEDS[remote].fetch(fetcher, progress)
    path = fetcher.download(remote, progress)
    return [Input(path, PurePosixPath(unquote(urlsplit(remote).path)).name or "download")]
