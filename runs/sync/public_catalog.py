"""The newest public export, which a small JSON file names along with its checksum."""

import hashlib
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit

from django.conf import settings

from runs.importers.options import Progress
from runs.importers.reading import Input
from runs.manifests.problems import InvalidInput
from runs.sync.fetching import Fetcher


def fetch(fetcher: Fetcher, progress: Progress) -> list[Input]:
    pointer = settings.PUBLIC_CATALOG_URL
    _, latest = fetcher.download_json(pointer)
    try:
        url = urljoin(pointer, latest.get("url") or latest["file"])
        expected = latest["sha256"].lower().removeprefix("sha256:")
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InvalidInput.at(pointer, "does not give the export's `url` and `sha256`") from None
    path = fetcher.download(url, progress)
    with path.open("rb") as stream:
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    if found != expected:
        raise InvalidInput.at(url, f"has the checksum {found}, but {expected} was announced")
    return [Input(path, PurePosixPath(urlsplit(url).path).name or "catalog")]
