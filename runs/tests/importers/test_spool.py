import os
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from runs.importers.entries import Details
from runs.importers.spool import CHUNK, Spool
from runs.scratch import scratch_folder

STEPS = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from("klmn"),
        st.none() | st.builds(Details, tags=st.tuples(st.sampled_from("xyz"))),
        st.none() | st.integers(1, 9),
    ),
    max_size=20,
)


def contents_after(steps, room):
    with closing(Spool(room)) as spool:
        for shelf, key, item, size in steps:
            if item:
                spool.put(shelf, key, item, size)
            else:
                spool.remove(shelf, key)
        return [
            (spool.counts[shelf], list(spool.chunks(shelf)), [spool.get(shelf, k) for k in "klmn"])
            for shelf in "ab"
        ]


@given(STEPS, st.integers(1, 60))
def test_room_in_memory_changes_nothing_that_a_spool_gives_back(steps, room):
    assert contents_after(steps, room) == contents_after(steps, 0)


def test_a_spool_that_outgrows_its_room_keeps_nothing_in_memory():
    with closing(Spool(10)) as spool:
        spool.put("a", "first", first := Details("first"), 6)
        assert spool.get("a", "first") is first
        spool.put("a", "second", Details("second"), 6)
        assert spool.get("a", "first") == first
        assert spool.get("a", "first") is not first


def test_reading_a_spool_goes_on_after_it_has_outgrown_its_room():
    with closing(Spool(CHUNK + 1)) as spool:
        for number in range(CHUNK + 1):
            spool.put("a", str(number), Details(str(number)), 1)
        chunks = spool.chunks("a")
        assert len(next(chunks)) == CHUNK
        spool.put("a", "late", Details("late"), 1)
        assert list(chunks) == [[Details(str(CHUNK)), Details("late")]]


HOLD = "from runs.scratch import *\nwith scratch_folder() as f: print(f, flush=True); input()"


def test_a_scratch_folder_goes_once_its_process_is_killed_and_not_before(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as worker:
        theirs, unrelated = Path(worker.stdout.readline().strip()), tmp_path / "kernelindex-data"
        (theirs / "unpacked").write_text("data")
        unrelated.mkdir()
        for folder in (theirs, unrelated):
            os.utime(folder, (0, 0))
        with scratch_folder():
            assert (theirs / "unpacked").exists()
        worker.send_signal(signal.SIGKILL)
    with scratch_folder() as ours:
        assert set(tmp_path.iterdir()) == {Path(ours), unrelated}
