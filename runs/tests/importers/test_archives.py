import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest

from runs.importers.archives import zstd
from runs.manifests.limits import MIB
from runs.tests import samples
from runs.tests.importers.helpers import every_kind, json_lines, read, read_paths

LINES = json_lines(every_kind()).encode()
DIGESTS = set(map(samples.digest, every_kind()))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


PACKERS = {
    "gz": lambda content: gzip.compress(content, mtime=0),
    "bz2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=1),
    "zst": zstd.compress,
    "zst-frames": lambda content: zstd.compress(content[:99]) + zstd.compress(content[99:]),
    "zip": lambda content: zipped({"results/all": content}),
    "tar.gz": lambda content: gzip.compress(tarred({"./all": content}), mtime=0),
}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
class TestEveryPacking:
    def test_is_known_by_its_content(self, pack):
        outcome = read(pack(LINES))
        assert (outcome.errors, outcome.digests) == ([], DIGESTS)

    def test_gives_nothing_when_cut_short(self, pack):
        outcome = read(pack(LINES)[:-30])
        assert outcome.error.startswith("input: is a damaged or incomplete archive")
        assert outcome.digests == set()

    def test_keeps_to_the_expansion_limit(self, pack):
        outcome = read(pack(b"\n" * MIB), free_expansion_bytes=MIB // 2)
        assert "expands past the limit of 200 times" in outcome.error


def test_a_small_file_may_expand_further():
    assert read(gzip.compress(LINES + b" " * MIB)).digests == DIGESTS


def test_nested_archives_share_one_budget():
    inner = gzip.compress(LINES + b" " * 400_000)
    limits = {"expansion_ratio": 1, "free_expansion_bytes": MIB}
    assert read(zipped(dict.fromkeys("ab", inner)), **limits).errors == []
    assert "expands past" in read(zipped(dict.fromkeys("abc", inner)), **limits).error
    for _ in range(4):
        inner = gzip.compress(inner)
    assert "4 nested archives" in read(inner).error


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_the_member_limit(pack):
    archive = pack(dict.fromkeys("abc", LINES))
    assert read(archive, archive_members=3).errors == []
    assert "limit of 2 archive members" in read(archive, archive_members=2).error


@pytest.mark.parametrize("into_header", [0, 100])
def test_a_tar_that_breaks_off_between_members_is_damaged(into_header):
    archive = tarred({"first": LINES, "second": LINES})
    assert "damaged" in read(archive[: archive.index(b"second") + into_header]).error


def test_members_are_named_in_errors_and_never_written_by_name(tmp_path):
    bad = json.dumps(samples.project("Bad")).encode()
    members = {str(tmp_path / "out"): LINES, "in/bad.json": bad, "link": "in/bad.json"}
    outcome = read(tarred(members | {"in/._bad.json": b"\0", "notes.txt": b"hi"}), "a.tar")
    assert outcome.places == ["a.tar/in/bad.json:1: metadata.name"]
    assert outcome.digests == DIGESTS
    assert outcome.skipped == {
        "link or special file": 1,
        "hidden file or folder": 1,
        "file in no known format": 1,
    }
    assert list(tmp_path.iterdir()) == []


def test_a_folder_is_read_to_any_depth(tmp_path):
    (tmp_path / "README.md").write_text("Manifests in the kernelindex.dev/v1alpha1 format.")
    assert "holds no file in a known format" in read_paths(tmp_path).error
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/all.zip").write_bytes(zipped({"all": LINES}))
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert read_paths(tmp_path)[1:] == (
        [],
        {"link or special file": 1, "file in no known format": 1},
    )
    assert read_paths(tmp_path).digests == DIGESTS
