import os
import re
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection

from kernelindex.server import address
from kernelindex.tests.processes import MANAGE, environment, manage, running, serving, wait_for
from runs.history.tests.jobs import Job, assert_verified, sha, table
from runs.models import Commit, Point, Run, Series, Source


@pytest.fixture
def variables(transactional_db, tmp_path):
    name = connection.settings_dict["NAME"]
    url = f"sqlite:///{name}"
    if connection.vendor == "postgresql":
        url = urlsplit(os.environ["DATABASE_URL"])._replace(path=name).geturl()
    return {"DATABASE_URL": url, "KERNELINDEX_DATA_DIR": tmp_path / "data"}


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


@pytest.mark.slow
def test_first_start_sets_up_and_the_second_repeats_nothing(variables, tmp_path, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    User.objects.create_user("curator")
    manifest = tmp_path / "data/static/staticfiles.json"

    with serving(MANAGE, tmp_path, **variables) as server:
        password = server.printed(r"password: (\S+)")
        assert server.get("/healthz").status == 200
        assert server.get("/healthz", Host="elsewhere.example").status == 400
        server.printed("Invalid HTTP_HOST")
        os.kill(server.worker(), signal.SIGKILL)
        replacement = server.worker(2)
        assert not has_ended(replacement)
    assert server.process.returncode == 0
    assert has_ended(replacement)
    assert Run.objects.count() == 17
    curator = User.objects.get(is_superuser=True)
    assert curator.username == "curator2"
    assert curator.check_password(password)
    collected_at = manifest.stat().st_mtime_ns

    with serving(MANAGE, tmp_path, **variables) as server:
        worker = server.worker()
        assert "password" not in server.log.read_text()
        assert "starter" not in server.log.read_text()
        server.process.kill()
        wait_for(lambda: has_ended(worker))
    assert manifest.stat().st_mtime_ns == collected_at


@pytest.mark.slow
@pytest.mark.parametrize("command", ["db_worker", "serve"])
def test_a_worker_that_a_job_has_grown_gives_way_to_a_new_one(variables, tmp_path, command):
    (tmp_path / "greedy.py").write_text(
        "from runs.compat import task\nkept = []\n"
        "@task()\ndef grow(size):\n    kept.append(b'x' * size)\n"
    )
    variables["PYTHONPATH"] = tmp_path
    queue = "from greedy import grow; [grow.enqueue(size) for size in (1, 10**8, 1)]"
    assert manage(tmp_path, "shell", "-c", queue, **variables).returncode == 0
    options = ["--bind", "127.0.0.1:0", "--no-starter"] if command == "serve" else []
    with running([*MANAGE, command, *options], tmp_path, **variables) as process:
        process.printed("greedy.grow state=SUCCESSFUL", 3)
    events = re.findall("Starting worker|SUCCESSFUL", process.log.read_text())
    assert events == ["Starting worker", *["SUCCESSFUL"] * 2, "Starting worker", "SUCCESSFUL"]


def test_no_starter_and_a_taken_port(db, monkeypatch):
    monkeypatch.setattr("kernelindex.server.web.run", lambda listener: None)
    monkeypatch.setattr("kernelindex.server.static.collect_if_changed", lambda: None)
    monkeypatch.setattr("kernelindex.management.commands.serve.call_command", lambda *a, **k: None)
    with socket.create_server(("127.0.0.1", 0)) as other:
        bind = f"127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(CommandError, match=f"{bind}: the port is taken.*--bind"):
            call_command("serve", bind=bind)
    assert not User.objects.exists()

    call_command("serve", bind="127.0.0.1:0", no_starter=True)
    assert User.objects.get().is_superuser
    assert not Run.objects.exists()


@pytest.mark.parametrize("bind", ["", "localhost", "localhost:http", "127.0.0.1:65536", "::1:80"])
def test_a_malformed_address_is_refused(bind):
    with pytest.raises(CommandError, match="must be HOST:PORT"):
        address.reserve(bind)


@pytest.mark.parametrize(("bind", "host"), [("0", "127.0.0.1"), ("0.0.0.0:0", "*")])
def test_the_host_to_answer_to(bind, host):
    with address.reserve(bind) as listener:
        assert address.host_of(listener) == host


@pytest.mark.slow
def test_sixteen_jobs_publish_a_new_project_at_once_while_it_is_read(variables, tmp_path):
    token = Job().token

    def start(number, url):
        # Eight jobs share a commit. The last two of them send the same file.
        commit, milliseconds = (0, 1 + min(number, 6)) if number < 8 else (number, 1)
        file = tmp_path / f"{number}.csv"
        file.write_text(table({f"kernel_{n}": milliseconds + n for n in range(100)}))
        where = ["--commit", sha(commit), "--branch", "main", "--committed-at", "2026-01-01"]
        return subprocess.Popen(
            [*MANAGE, "publish", file, *where],
            env=environment(KERNELINDEX_URL=url, KERNELINDEX_TOKEN=token),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    with serving(MANAGE, tmp_path, "--no-starter", **variables) as server:
        jobs = [start(number, f"http://127.0.0.1:{server.port()}") for number in range(16)]
        reads = set()

        def read_until_all_have_ended():
            reads.add(server.get("/projects/acme/history").status)
            return all(job.poll() is not None for job in jobs)

        try:
            wait_for(read_until_all_have_ended, seconds=600)
        finally:
            for job in jobs:
                job.kill()
        errors = [job.communicate()[1] for job in jobs]
    assert [job.returncode for job in jobs] == [0] * 16, errors
    assert reads == {200}
    counts = [model.objects.count() for model in (Source, Commit, Series, Run, Point)]
    assert counts == [1, 9, 100, 1500, 1500]
    assert_verified()


def descendants(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return [each for child in map(int, listed.split()) for each in (child, *descendants(child))]


@pytest.mark.slow
def test_a_job_gets_through_after_the_process_that_publishes_was_killed(variables, tmp_path):
    (file := tmp_path / "times.csv").write_text(table(1))
    arguments = ["publish", file, "--commit", sha(1), "--branch", "main", "--token", Job().token]
    with serving(MANAGE, tmp_path, "--no-starter", KERNELINDEX_WORKERS=1, **variables) as server:
        assert server.get("/healthz").status == 200
        family = descendants(server.process.pid)
        _, publisher = (pid for pid in family if pid != server.worker())
        os.kill(publisher, signal.SIGKILL)
        url = f"http://127.0.0.1:{server.port()}"
        done = manage(tmp_path, *arguments, "--committed-at", "2026-01-01", "--server", url)
        assert done.returncode == 0, done.stderr
        assert "may not have been saved. Trying again" in done.stderr
        family = descendants(server.process.pid)
        assert len(family) == 3
        server.process.kill()
        wait_for(lambda: all(map(has_ended, family)))
    assert Point.objects.count() == 1
