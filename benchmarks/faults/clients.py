"""A visitor and a curator, over real HTTP."""

import html
import re
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

from benchmarks.faults.checks import seconds_until

NEW_IMPORT = "/admin/runs/import/add/"
_CSRF = "d" * 32
_BOUNDARY = "drill-boundary-5b1f0c"


class Answer(NamedTuple):
    """The status is 0 if the connection broke."""

    status: int
    text: str
    location: str
    seconds: float

    def excerpt(self, words: str) -> str:
        found = re.search(rf'[^<>"]*{re.escape(words)}[^<>"]*', self.text)
        return html.unescape(found[0]) if found else ""


class Visitor:
    def __init__(self, port: int, cookie: str = "") -> None:
        self.port = port
        self.headers = {"Cookie": f"csrftoken={_CSRF}; {cookie}", "X-CSRFToken": _CSRF}

    def ask(self, path: str, body: bytes | None = None, kind: str = "application/json") -> Answer:
        start, headers = time.monotonic(), self.headers | {"Content-Type": kind}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            try:
                # A server may answer, and hang up, before it has the whole body.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request("GET" if body is None else "POST", path, body, headers)
                response = connection.getresponse()
                status, text = response.status, response.read().decode(errors="replace")
                location = response.getheader("Location", "")
            except (OSError, HTTPException) as error:
                status, text, location = 0, repr(error), ""
        return Answer(status, text, location, time.monotonic() - start)

    def post(self, path: str, fields: Mapping[str, str | bytes]) -> Answer:
        """A field of bytes goes as a file."""
        parts = []
        for name, value in fields.items():
            file = '; filename="upload"' if isinstance(value, bytes) else ""
            head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'
            parts += [head.encode(), value if isinstance(value, bytes) else value.encode(), b"\r\n"]
        body = b"".join([*parts, f"--{_BOUNDARY}--\r\n".encode()])
        return self.ask(path, body, f"multipart/form-data; boundary={_BOUNDARY}")

    def note(self, run: str, body: str) -> Answer:
        return self.post(f"{run}/attest", {"type": "reproduced", "author": "drill", "body": body})


class Curator(Visitor):
    def upload(self, content: bytes) -> str:
        """The new import's page."""
        answer = self.post(NEW_IMPORT, {"uploads": content})
        if answer.status != 302:
            raise SystemExit(f"An upload answered {answer.status}:\n{answer.text[:2000]}")
        return answer.location

    def settled(self, page: str) -> Answer:
        """The import's page, once no job is working on it."""

        def is_settled() -> bool:
            answer = self.ask(page)
            return answer.status == 200 and 'id="progress"' not in answer.text

        seconds_until("the import settles", is_settled)
        return self.ask(page)

    def press(self, page: str, step: str) -> None:
        attempt = re.findall(r'name="attempt" value="([^"]+)"', self.settled(page).text)[0]
        self.post(page, {"step": step, "attempt": attempt})

    def wait_until_writing(self, page: str) -> None:
        """Until its transaction is open and holds some of the rows."""

        def is_writing() -> bool:
            text = self.ask(page).text
            return bool(re.search(r"Publishing: [1-9]\d%", text))

        seconds_until("the import is being written", is_writing)
