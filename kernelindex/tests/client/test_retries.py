"""The client against a stand-in server that is busy."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from kernelindex.client import connection
from kernelindex.client.connection import Connection, ServerError


@pytest.fixture
def busy(monkeypatch):
    """Gives each of its `refusals`, a status and a Retry-After, and then 200. No time passes."""
    seen = SimpleNamespace(refusals=[], bodies=[], waits=[])

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            seen.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            status, retry_after = seen.refusals.pop(0) if seen.refusals else (200, None)
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()
            self.wfile.write(json.dumps({"detail": f"It is {status}."}).encode())

        do_GET = do_POST = answer

        def log_message(self, *arguments):
            """Standard error is the client's."""

    clock = SimpleNamespace(sleep=seen.waits.append, monotonic=lambda: sum(seen.waits))
    monkeypatch.setattr(connection, "time", clock)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        seen.connection = Connection(f"http://127.0.0.1:{server.server_port}")
        yield seen
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "body"),
    [("/history/publish", b"results"), ("/projects/acme/report", b"results"), ("/runs", None)],
)
def test_it_waits_as_long_as_it_is_told_and_says_so(busy, capsys, path, body):
    busy.refusals += [(503, "30"), (429, "7")]
    assert busy.connection.send(path, body) == {"detail": "It is 200."}
    assert busy.bodies == [body or b""] * 3
    first, second = busy.waits
    assert (30 <= first <= 33, 7 <= second <= 10) == (True, True)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.startswith(f"It is 503. Trying again in {first:.0f} s.\nIt is 429.")


@pytest.mark.parametrize("retry_after", ["0", "30"])
def test_it_gives_up_after_ten_minutes(busy, retry_after):
    busy.refusals += [(503, retry_after)] * 700
    with pytest.raises(ServerError, match="It is 503"):
        busy.connection.send("/history/publish", b"results")
    assert 560 < sum(busy.waits) <= 600


@pytest.mark.parametrize(
    ("path", "status", "retry_after"),
    [
        ("/submissions", 503, "3"),
        ("/runs/0123abcd/reruns", 503, "3"),
        ("/history/publish", 429, "3600"),
        ("/history/publish", 503, None),
        ("/history/publish", 503, "-1"),
        ("/history/publish", 422, "3"),
    ],
)
def test_it_does_not_repeat_what_is_unsafe_or_hopeless(busy, path, status, retry_after):
    busy.refusals.append((status, retry_after))
    with pytest.raises(ServerError, match=f"It is {status}"):
        busy.connection.send(path, b"results")
    assert (len(busy.bodies), busy.waits) == (1, [])
