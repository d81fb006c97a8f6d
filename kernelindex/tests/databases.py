"""Spares each test process the time that it takes to migrate a database."""

import fcntl
import hashlib
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from kernelindex.tests.processes import ROOT, manage

TEMPLATES = ROOT / ".pytest_cache" / "databases"
# What decides the content of a new database: the migrations, and the code that runs after them.
SOURCES = ["*/migrations/*.py", "*/apps.py", "runs/db/triggers.py", "attestations/roles.py"]
PACKAGES = ["django", "django-tasks-db"]


def _fingerprint():
    digest = hashlib.sha256(" ".join(map(version, PACKAGES)).encode())
    for pattern in SOURCES:
        for path in sorted(ROOT.glob(pattern)):
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def copy_migrated_database(target):
    """Puts a new SQLite database there. Only the first call after a migration changes is slow."""
    template = TEMPLATES / f"{_fingerprint()}.sqlite3"
    TEMPLATES.mkdir(parents=True, exist_ok=True)
    with (TEMPLATES / "lock").open("w") as lock:
        # One process migrates, and the others wait for it.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not template.exists():
            with tempfile.TemporaryDirectory(dir=TEMPLATES) as folder:
                done = manage(folder, "migrate")
                assert done.returncode == 0, done.stderr
                Path(folder, "db.sqlite3").rename(template)
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(template, target)
