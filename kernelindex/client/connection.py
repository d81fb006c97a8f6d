"""JSON over HTTP to one instance, with failures as plain messages."""

import json
import random
import re
import sys
import time
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import runs
from runs.manifests.problems import printable
from runs.policy.permalinks import bare_ref

TIMEOUT_SECONDS = 120
# How long a request is tried again while the server asks for that.
PATIENCE_SECONDS = 600
_SPREAD_SECONDS = 3
# An answer of 503 may follow work that was done. So besides reads, only these are sent again:
# they store nothing, or add nothing the second time.
_SAFE_TO_REPEAT = re.compile(
    r"/(check|compare|history/(preview|publish|report)|projects/.+/report)"
)


class ServerError(Exception):
    """`status` is None when no answer came. `problem` is the server's problem document."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        problem: Mapping[str, Any] | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__("\n".join(map(printable, message.split("\n"))))
        self.status = status
        self.problem = problem or {}
        self.retry_after = retry_after


def run_path(ref: str) -> str:
    """The API path of a run, from any reference to it or its pasted permalink."""
    if not (bare := bare_ref(ref)):
        raise ServerError("Name a run by its digest, 8 or more of its digits, or its address.")
    return f"/runs/{quote(bare, safe=':', errors='replace')}"


class Connection:
    def __init__(self, server: str, token: str = "") -> None:
        if not server.startswith(("http://", "https://")):
            raise ServerError(
                "Give the server as an http(s) URL, with --server or KERNELINDEX_URL."
            )
        self.server, self.token = server.rstrip("/"), token.strip()
        self.patience_seconds = PATIENCE_SECONDS

    def not_understood(self) -> str:
        """What to say of JSON that lacks a key, as an earlier release's does."""
        return (
            f"{self.server} did not answer like a KernelIndex {runs.__version__} server. "
            "If it runs an earlier release, use that release's client."
        )

    def get(self, path: str, **query: Any) -> Any:
        encoded = urlencode(query, doseq=True, errors="replace")
        return self.send(f"{path}?{encoded}" if query else path)

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        return self.send(path, json.dumps(body).encode())

    def send(
        self, path: str, body: bytes | None = None, content_type: str = "application/json"
    ) -> Any:
        """Tries again when the server says to, if that is safe and within this one's patience."""
        may_repeat = body is None or _SAFE_TO_REPEAT.fullmatch(path)
        give_up_at = time.monotonic() + self.patience_seconds
        while True:
            try:
                return self._send_once(path, body, content_type)
            except ServerError as error:
                if not may_repeat or error.retry_after is None:
                    raise
                # Jobs that were turned away together must not all come back together.
                seconds = max(error.retry_after, 1) + random.uniform(0, _SPREAD_SECONDS)
                if time.monotonic() + seconds > give_up_at:
                    raise
                print(f"{error} Trying again in {seconds:.0f} s.", file=sys.stderr)
                time.sleep(seconds)

    def _send_once(self, path: str, body: bytes | None, content_type: str) -> Any:
        try:
            request = Request(f"{self.server}/api/v1{path}", body)
            request.add_header("User-Agent", f"kernelindex/{runs.__version__}")
            request.add_header("Content-Type", content_type)
            if self.token:
                # So that a redirect cannot carry the token to another host.
                request.add_unredirected_header("Authorization", f"Bearer {self.token}")
            with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                return json.load(response)
        except HTTPError as error:
            raise _refusal(error) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise ServerError(f"{self.server} did not answer like a KernelIndex server.") from None
        except (OSError, HTTPException) as error:
            raise ServerError(
                f"Cannot reach {self.server}: {getattr(error, 'reason', error)}"
            ) from None
        except ValueError:
            raise ServerError("The server's address or the token is malformed.") from None


def _refusal(error: HTTPError) -> ServerError:
    retry_after = _retry_after(error)
    try:
        problem = json.load(error)
        return ServerError(str(problem["detail"]), error.code, problem, retry_after)
    except (ValueError, LookupError, TypeError, OSError):
        message = f"The server answered {error.code} {error.reason}."
        return ServerError(message, error.code, retry_after=retry_after)


def _retry_after(error: HTTPError) -> int | None:
    """The seconds that a busy or rate-limited server asks for."""
    seconds = error.headers.get("Retry-After", "").strip()
    if error.code in (429, 503) and re.fullmatch(r"[0-9]{1,9}", seconds):
        return int(seconds)
    return None
