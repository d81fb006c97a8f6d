"""Saves the SOL-ExecBench API's answers, unchanged, for the leaderboard importer."""

import math
import re
from collections.abc import Iterator
from typing import Any

from django.conf import settings

from runs.importers.formats.sol_leaderboard import NEWEST_SERVED
from runs.importers.options import Progress
from runs.importers.reading import Input
from runs.manifests.problems import InvalidInput, Problem
from runs.sync.fetching import Fetcher, Unauthorized

MOST_PAGES = 2_000
_TOKEN = "KERNELINDEX_SOL_API_TOKEN"


def fetch(fetcher: Fetcher, progress: Progress) -> list[Input]:
    api, token = settings.SOL_API_URL.rstrip("/"), settings.SOL_API_TOKEN
    if not re.fullmatch("[!-~]*", token):
        raise InvalidInput.at(_TOKEN, "must be one word of ASCII characters")
    fetcher.tokens |= {f"{api}/": token} if token else {}
    try:
        return _fetch(api, fetcher, progress)
    except Unauthorized as refusal:
        advice = "was not accepted" if token else "is not set, and the leaderboard wants a token"
        raise InvalidInput(*refusal.problems, Problem.at(_TOKEN, advice)) from None


def _fetch(api: str, fetcher: Fetcher, progress: Progress) -> list[Input]:
    inputs, kernel_ids = [], []
    for page, ids in _pages(fetcher, f"{api}/kernels", "kernels", "kernels"):
        inputs.append(page)
        kernel_ids += ids
    if not kernel_ids:
        raise InvalidInput.at(f"{api}/kernels", "lists no kernels")
    for done, kernel_id in enumerate(kernel_ids):
        progress("Fetching", done, len(kernel_ids))
        path, _ = fetcher.download_json(f"{api}/kernels/{kernel_id}")
        inputs.append(Input(path, f"kernel-{kernel_id}.json"))
        url = f"{api}/submissions?kernel_id={kernel_id}&limit={NEWEST_SERVED}"
        pages = _pages(
            fetcher, url, "submissions", f"submissions-kernel-{kernel_id}", NEWEST_SERVED
        )
        inputs += [page for page, _ in pages]
    progress("Fetching", len(kernel_ids), len(kernel_ids))
    return inputs


def _pages(
    fetcher: Fetcher, url: str, key: str, name: str, most: float = math.inf
) -> Iterator[tuple[Input, list[int]]]:
    """Each page with its new ids. The API may ignore `offset`, so a page with none is the end."""
    seen: set[int] = set()
    page_url, offset = url, 0
    for number in range(1, MOST_PAGES + 1):
        path, answer = fetcher.download_json(page_url)
        ids = _ids(answer, key, page_url)
        new = [row_id for row_id in dict.fromkeys(ids) if row_id not in seen]
        if not new:
            return
        seen.update(new)
        yield Input(path, f"{name}-page-{number}.json"), new
        offset += len(ids)
        total = answer["data"].get("total")
        if not isinstance(total, int) or offset >= min(total, most):
            return
        page_url = f"{url}{'&' if '?' in url else '?'}offset={offset}"
    raise InvalidInput.at(url, f"has more than {MOST_PAGES:,} pages")


def _ids(answer: Any, key: str, url: str) -> list[int]:
    try:
        return [int(row["id"]) for row in answer["data"][key]]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InvalidInput.at(url, f"did not answer with `data.{key}`, each with an id") from None
