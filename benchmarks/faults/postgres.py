"""A PostgreSQL server of the drill's own, which it may crash."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.site import free_port

# PostgreSQL refuses to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


class Postgres:
    def __init__(self, folder: Path) -> None:
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not (initdb := found[-1] if found else shutil.which("initdb")):
            raise SystemExit("The drill needs PostgreSQL's server programs, such as initdb.")
        self.programs, self.folder, self.port = Path(initdb).parent, folder, free_port()
        password = secrets.token_hex()
        self.url = f"postgres://postgres:{password}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(password)
        for path in (folder, folder / "password") if _USER else ():
            shutil.chown(path, str(_USER))
        login = ("-U", "postgres", "-A", "scram-sha-256", "--pwfile", "password")
        self._run("initdb", *login, "-E", "UTF8", "--locale", "C", "--no-sync")

    def _run(self, program: str, *arguments: str, check: bool = True) -> None:
        line = [str(self.programs / program), "-D", "data", *arguments]
        subprocess.run(line, cwd=self.folder, user=_USER, check=check, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def crash(self) -> None:
        """With no checkpoint, so that the next start must recover."""
        self._run("pg_ctl", "stop", "-m", "immediate", check=False)


@contextmanager
def own_postgres(tables_on: Path | None = None) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="kernelindex-postgres-") as folder:
        server = Postgres(Path(folder))
        if tables_on:
            tables = server.folder / "data/base"
            subprocess.run(["mv", tables, tables_on], check=True)
            tables.symlink_to(tables_on / "base")
        server.start()
        try:
            yield server
        finally:
            server.crash()
