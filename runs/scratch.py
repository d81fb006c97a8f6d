"""Temporary folders that do not outlive a killed process for long. One may hold gigabytes."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

PREFIX = "kernelindex-scratch-"
# Between making a folder and locking it.
_GRACE_SECONDS = 10


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lets go of it when the process ends, however it ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            facts = folder.lstat()
            if facts.st_uid == os.getuid() and time.time() - facts.st_mtime > _GRACE_SECONDS:
                with _locked(folder):
                    shutil.rmtree(folder)


@contextmanager
def scratch_folder() -> Iterator[str]:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=PREFIX))
        if sys.platform != "win32":
            # Where a file system has no locks, nothing is taken for abandoned either.
            with suppress(OSError):
                stack.enter_context(_locked(Path(folder)))
            _remove_abandoned()
        yield folder
