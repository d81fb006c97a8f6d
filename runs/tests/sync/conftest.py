"""Stand-in https servers on loopback. No test here reaches any other host."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from runs.sync import fetching


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.authorizations.append(self.headers["Authorization"])
        replies = self.server.replies.get(self.path, [(404, {}, b"")])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply is None:
            self.server.closing.wait(10)
            return
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.closing = {}, [], threading.Event()
        self.authorizations = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, path, *replies):
        """Each reply is a body, `(status, headers, body)` or None for silence. The last repeats."""
        self.replies[path] = list(replies)
        return f"https://{self.host}{path}"

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=stand-in "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    both = folder / "both.pem"
    both.write_text((folder / "key").read_text() + (folder / "certificate").read_text())
    return both


@pytest.fixture(autouse=True)
def server(certificate, settings, monkeypatch):
    """The only allowed host, and the home of both feeds."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("no_proxy", "*")
    with StandIn(certificate) as stand_in:
        settings.FETCH_ALLOWED_HOSTS = [stand_in.host]
        settings.PUBLIC_CATALOG_URL = f"https://{stand_in.host}/exports/latest.json"
        settings.SOL_API_URL = f"https://{stand_in.host}/api"
        yield stand_in


@pytest.fixture
def unlisted(certificate):
    with StandIn(certificate) as stand_in:
        yield stand_in


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that the fetcher asks for, which are not really taken."""
    asked = []
    clock = SimpleNamespace(sleep=asked.append, monotonic=fetching.time.monotonic)
    monkeypatch.setattr(fetching, "time", clock)
    return asked
