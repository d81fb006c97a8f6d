"""Bounded requests to a server on loopback, and the memory of its processes."""

import gzip
import re
import selectors
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path


class Reader:
    """One client on one kept-alive connection."""

    def __init__(self, port: int, cookie: str = "") -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self.cookie, self.used_at = cookie, 0.0

    def get(self, path: str, **headers: str) -> bytes:
        if time.monotonic() - self.used_at > 1:
            # The server drops a connection that has been idle.
            self.connection.close()
        if path.startswith("/admin/"):
            headers["Cookie"] = self.cookie
        self.connection.request(
            "GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        response = self.connection.getresponse()
        body, self.used_at = response.read(), time.monotonic()
        if response.status != 200:
            raise SystemExit(f"{path} answered {response.status}.")
        return body

    def milliseconds(self, path: str) -> float:
        start = time.perf_counter()
        self.get(path)
        return (time.perf_counter() - start) * 1000

    def script_bytes(self, path: str) -> int:
        """Of all that a page loads or holds, compressed."""
        page = self.get(path).decode()
        inline = "".join(re.findall(r"<script>(.*?)</script>", page, re.S))
        loaded = (
            self.get(url, Accept_Encoding="br, gzip")
            for url in re.findall(r'<script[^>]* src="([^"]+)"', page)
        )
        return sum(map(len, loaded)) + (len(gzip.compress(inline.encode())) if inline else 0)


def requests_a_second(port: int, path: str, connections: int = 8, seconds: float = 1) -> float:
    """On bare sockets, so that the client takes little of the two cores."""
    request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode()
    selector, done = selectors.DefaultSelector(), 0
    for _ in range(connections):
        client = socket.create_connection(("127.0.0.1", port))
        client.sendall(request)
        selector.register(client, selectors.EVENT_READ, (client, bytearray()))
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for key, _ in selector.select(1):
            client, received = key.data
            received += client.recv(1 << 17)
            if _is_whole(received):
                done += 1
                received.clear()
                client.sendall(request)
    for key in list(selector.get_map().values()):
        key.data[0].close()
    return done / seconds


def _is_whole(response: bytearray) -> bool:
    if (head := response.find(b"\r\n\r\n")) < 0:
        return False
    if not response.startswith(b"HTTP/1.1 200"):
        raise SystemExit(f"The server answered {response[:40]!r} under load.")
    if length := re.search(rb"Content-Length: (\d+)", response[:head]):
        return len(response) >= head + 4 + int(length[1])
    return response.endswith(b"0\r\n\r\n")


def children_of(pid: int) -> list[int]:
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def family(pid: int) -> list[int]:
    """A process and all that descend from it."""
    return [pid, *(member for child in children_of(pid) for member in family(child))]


@dataclass
class Memory:
    """Peaks in MiB. RSS counts a page once for each process that shares it; PSS counts it once."""

    rss: float = 0
    pss: float = 0

    def sample(self, pid: int) -> None:
        rollups = "".join(Path(f"/proc/{each}/smaps_rollup").read_text() for each in family(pid))
        rss, pss = (
            sum(map(int, re.findall(rf"^{k}: +(\d+)", rollups, re.M))) / 1024
            for k in ("Rss", "Pss")
        )
        self.rss, self.pss = max(self.rss, rss), max(self.pss, pss)


@contextmanager
def watching_memory(pid: int) -> Iterator[Memory]:
    memory, stop = Memory(), threading.Event()

    def watch() -> None:
        while not stop.wait(0.5):
            with suppress(OSError):
                memory.sample(pid)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield memory
    finally:
        stop.set()
        thread.join()
