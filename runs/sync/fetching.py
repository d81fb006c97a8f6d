"""A client that speaks only https, only to allowed hosts, and takes only so many bytes."""

import json
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import URLError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler, Request

from django.conf import settings
from django.utils.encoding import iri_to_uri

import runs
from runs.importers.options import Progress, no_progress
from runs.manifests.limits import MIB, size_text
from runs.manifests.problems import InvalidInput, Problem

TRIES = 4
REDIRECTS = 5
PAUSE_SECONDS = 0.5
SILENCE_SECONDS = 30.0
DOWNLOAD_SECONDS = 900.0
LONGEST_WAIT_SECONDS = 120
_MOVED = {301, 302, 303, 307, 308}
BUSY = {408, 429, 500, 502, 503, 504}
HEADERS = {"User-Agent": f"KernelIndex/{runs.__version__}"}


class Unauthorized(InvalidInput):
    """The server wants a token, or a better one."""


class _Passing(Exception):
    """A failure that is worth another try."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


def why_not_allowed(url: str, hosts: Sequence[str] = ()) -> str:
    """Empty if `url` may be fetched. `hosts` are patterns, in place of the site's own list."""
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.port in (None, 443) else f"{parts.hostname}:{parts.port}"
    except ValueError:
        return "is not a valid URL"
    if parts.scheme != "https" or not parts.hostname:
        return "is not an https URL"
    if "@" in parts.netloc:
        return "holds a user name or password"
    if hosts:
        is_known = any(fnmatchcase(str(host), pattern) for pattern in hosts)
        return "" if is_known else f"is not on a known host ({', '.join(hosts)})"
    allowed = [name.lower().removesuffix(":443") for name in settings.FETCH_ALLOWED_HOSTS]
    if host not in allowed:
        listed = ", ".join(allowed) or "no host"
        return f"is not on an allowed host (KERNELINDEX_FETCH_ALLOWED_HOSTS names {listed})"
    return ""


def guarded_opener() -> OpenerDirector:
    """With no other handlers, it follows no redirect and opens no other scheme."""
    opener = OpenerDirector()
    opener.add_handler(ProxyHandler())
    opener.add_handler(HTTPSHandler(context=ssl.create_default_context()))
    return opener


def _retry_after(header: str) -> float:
    with suppress(ValueError):
        return int(header)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(header)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0


class Fetcher:
    """Its downloads are spaced apart, and together may have `most_bytes`, or else one upload's."""

    def __init__(self, folder: Path, hosts: Sequence[str] = (), most_bytes: int = 0) -> None:
        self.folder, self.hosts = folder, hosts
        self.most_bytes: int = most_bytes or settings.LIMITS.upload_bytes
        self.downloads = 0
        # Bearer tokens by the start of the addresses that get them, which a redirect may leave.
        self.tokens: dict[str, str] = {}
        self.bytes_left = self.most_bytes
        self.opener = guarded_opener()

    def download(self, url: str, progress: Progress = no_progress) -> Path:
        """Raises InvalidInput, which says why."""
        wait = PAUSE_SECONDS if self.downloads else 0
        self.downloads += 1
        target = self.folder / str(self.downloads)
        for tried in range(1, TRIES + 1):
            time.sleep(wait)
            try:
                self._try(url, target, progress)
                return target
            except _Passing as failure:
                reason, wait = str(failure), max(failure.wait, PAUSE_SECONDS * 2**tried)
            if wait > LONGEST_WAIT_SECONDS:
                message = f"{reason} and asked for a wait of over {LONGEST_WAIT_SECONDS} seconds"
                raise InvalidInput.at(url, f"{message}; try again later")
        raise InvalidInput.at(url, f"{reason} (tried {TRIES} times)")

    def download_json(self, url: str) -> tuple[Path, Any]:
        path = self.download(url)
        try:
            return path, json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise InvalidInput.at(url, "did not answer with JSON") from None

    def _try(self, url: str, target: Path, progress: Progress) -> None:
        try:
            with self._open(url) as response:
                self._save(url, response, target, progress)
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                message = f"has a certificate that is not trusted: {cause.verify_message}"
                raise InvalidInput.at(url, message) from None
            raise _Passing(f"could not be fetched: {cause}") from None
        except ValueError as error:
            raise InvalidInput.at(url, f"could not be fetched: {error}") from None

    def _headers(self, url: str) -> dict[str, str]:
        headers = dict(HEADERS)
        for start, token in self.tokens.items():
            if url.startswith(start):
                headers["Authorization"] = f"Bearer {token}"
        return headers

    def _open(self, url: str) -> HTTPResponse:
        location = url
        for hop in range(REDIRECTS + 1):
            location = iri_to_uri(location).partition("#")[0]
            if why := why_not_allowed(location, self.hosts):
                raise InvalidInput.at(url, f"redirects to {location}, which {why}" if hop else why)
            request = Request(location, headers=self._headers(location))
            response = self.opener.open(request, timeout=SILENCE_SECONDS)
            if response.status == 200:
                return response
            response.close()
            answer = f"answered {response.status} {response.reason}"
            if response.status in BUSY:
                raise _Passing(answer, _retry_after(response.headers.get("Retry-After", "")))
            if response.status in (401, 403):
                raise Unauthorized(Problem.at(url, answer))
            if response.status not in _MOVED or "Location" not in response.headers:
                raise InvalidInput.at(url, answer)
            location = urljoin(location, response.headers["Location"])
        raise InvalidInput.at(url, f"redirects more than {REDIRECTS} times")

    def _save(self, url: str, response: HTTPResponse, target: Path, progress: Progress) -> None:
        stated, size = response.length or 0, 0
        deadline = time.monotonic() + DOWNLOAD_SECONDS
        with target.open("wb") as sink:
            while max(stated, size) <= self.bytes_left and (chunk := response.read1(MIB)):
                size += sink.write(chunk)
                progress("Fetching", size, max(stated, size))
                if time.monotonic() > deadline:
                    raise InvalidInput.at(url, f"took more than {DOWNLOAD_SECONDS:g} seconds")
        if max(stated, size) > self.bytes_left:
            limit = size_text(self.most_bytes)
            raise InvalidInput.at(url, f"is past the download limit of {limit}")
        if size < stated:
            raise _Passing(f"broke off after {size:,} of {stated:,} bytes")
        self.bytes_left -= size
