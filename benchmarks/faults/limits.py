"""Input past each limit, given to processes whose address space is capped."""

import gzip
import io
import json
import os
import re
import tarfile
import time
import zipfile
from collections.abc import Iterator

from benchmarks.faults.checks import MIB, a_run, cap_memory, check, command, heading
from benchmarks.faults.clients import NEW_IMPORT, Answer, Visitor
from benchmarks.faults.importing import served
from benchmarks.load import children_of, family
from benchmarks.site import Server, Site, new_site
from runs.compression import zstd
from runs.manifests.manifest import envelope

CAP = 512 * MIB
QUICK_SECONDS = 10
API_READS = 3000


def _manifest(name: str) -> bytes:
    return json.dumps(envelope("SoftwareProject", {"name": name}, {"name": "large"})).encode()


def _zipped(members: int, content: bytes) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(members):
            archive.writestr(str(number), content)
    return file.getvalue()


def _files() -> Iterator[tuple[str, bytes, str]]:
    """What each is, and the words that name its limit."""
    small, spaces = _manifest("small"), b" " * (16 * MIB)
    yield "A manifest of 2 MiB", _manifest("x" * 2 * MIB), "1 MiB"
    wide = small.replace(b'"small"', b"[" + b"{}," * 2 * MIB + b"{}]")
    yield "A manifest of two million objects", wide, "1 MiB"
    yield (
        "JSON nested 100,000 deep",
        small.replace(b'"small"', b"[" * 10**5 + b"]" * 10**5),
        "32 levels",
    )
    yield (
        "YAML nested 100,000 deep",
        b"apiVersion: kernelindex.dev/v1alpha1\nkind: y\nspec: " + b"[" * 10**5,
        "32 levels",
    )
    yield "A line of 9 MiB", small + b"\n" + _manifest("x" * 9 * MIB), "8 MiB"
    yield "A line of 200 MiB", small + b"\n" + _manifest("x" * 200 * MIB), "8 MiB"
    yield "Zstandard that expands to 4 GiB", zstd.compress(spaces) * 256, "times its size"
    yield "Gzip that expands to 1 GiB", gzip.compress(spaces) * 64, "times its size"
    yield "A zip that expands to 256 MiB", _zipped(16, spaces), "times its size"
    yield "A zip of 30,000 members", _zipped(30_000, b""), "20,000 archive"
    members = b"".join(tarfile.TarInfo(str(n)).tobuf() for n in range(30_000))
    yield "A tar of 30,000 members", gzip.compress(members + bytes(1024), 1), "20,000 archive"


def _check_refusal(what: str, answer: Answer, words: str) -> None:
    told = answer.excerpt(words)
    holds = told and 200 <= answer.status < 500 and answer.seconds < QUICK_SECONDS
    check(what, holds, f"{answer.status} in {answer.seconds:.1f} s: {told or answer.text}")


def _check_ingest(site: Site, what: str, content: bytes, words: str) -> None:
    (path := site.folder / "input").write_bytes(content)
    before = os.times()
    done = command(site, "ingest", "--json", path, memory=CAP)
    after = os.times()
    seconds = after.children_user + after.children_system
    seconds -= before.children_user + before.children_system
    told = json.loads(done.stdout)["errors"][0]["message"] if done.stdout else done.stderr[-150:]
    holds = done.returncode == 1 and words in told and seconds < QUICK_SECONDS
    check(f"{what}: `ingest`", holds, f"{seconds:.1f} s of CPU: {told}")


def _requests(visitor: Visitor, run: str) -> Iterator[tuple[str, Answer, str]]:
    for size in (11, 100):
        upload = {"file": bytes(size * MIB)}
        yield f"A public upload of {size} MiB", visitor.post("/submit", upload), "10 MiB"
    yield "The same to admin, signed out", visitor.post(NEW_IMPORT, upload), "10 MiB"
    yield "The same to the API", visitor.post("/api/v1/check", upload), "10 MiB"
    yield "A note of 4,001 characters", visitor.note(run, "x" * 4001), "the limit is"
    yield "A note of 5 MiB", visitor.note(run, "x" * 5 * MIB), "limit of"
    report = {"reason": "other", "detail": "x" * 4001}
    yield "A report of 4,001 characters", visitor.post(f"{run}/report", report), "the limit is"
    for path in ("/search", "/api/v1/search"):
        yield (
            f"A query of 301 characters to {path}",
            visitor.ask(f"{path}?q={'x' * 301}"),
            "300 char",
        )
    yield "An API page of 1,001 rows", visitor.ask("/api/v1/runs?limit=1001"), "1000"
    for what, body, words in (
        ("of 5 MiB", b" " * 5 * MIB, "limit of"),
        ("of 100 MiB", b" " * 100 * MIB, "limit of"),
        ("nested 100,000 deep", b"[" * 10**5 + b"]" * 10**5, "32 levels"),
    ):
        yield f"An API body {what}", visitor.ask("/api/v1/compare", body), words
    answers = (visitor.ask("/api/v1/sources") for _ in range(2 * API_READS + 1))
    refused = next((answer for answer in answers if answer.status != 200), Answer(0, "", "", 0))
    yield f"Over {API_READS:,} API reads in a minute", refused, f"{API_READS:,}"


def _check_survivors(site: Site, server: Server, before: list[int]) -> None:
    """A worker may end by choice, to give its memory back."""
    log, now = site.log_of(server.port).read_text(), children_of(server.pid)
    workers = [int(pid) for pid in re.findall(r"worker started \(pid (\d+)\)", log)]
    by_choice = log.count("The worker gives way")
    lost = len(set(before) - {*now, *workers}) + len(set(workers) - set(now)) - by_choice
    check("No process was lost", lost == 0, f"{lost} lost; {by_choice} gave way to a new one")


def exceed() -> None:
    heading(f"Input past each limit, with {CAP // MIB} MiB of address space a process")
    with new_site() as site:
        del site.environment["KERNELINDEX_MAX_API_READS_A_MINUTE"]
        with served(site) as (server, curator):
            visitor, processes = Visitor(server.port), children_of(server.pid)
            # The server too, so that a worker which takes over has the same cap.
            for pid in family(server.pid):
                cap_memory(pid, CAP)
            for what, content, words in _files():
                _check_ingest(site, what, content, words)
                page, start = curator.upload(content), time.monotonic()
                answer = curator.settled(page)._replace(seconds=time.monotonic() - start)
                _check_refusal("… in a job", answer, words)
                if len(content) < 10 * MIB:
                    _check_refusal(
                        "… at /submit", visitor.post("/submit", {"file": content}), words
                    )
            for size in (257, 400):
                answer = curator.post(NEW_IMPORT, {"uploads": bytes(size * MIB)})
                _check_refusal(f"A curator's upload of {size} MiB", answer, "limit of 256 MiB")
            for what, answer, words in _requests(visitor, a_run(site)):
                _check_refusal(what, answer, words)
            _check_survivors(site, server, processes)
