import json
import os
import socket
import subprocess

import pytest
from pybtex.database import parse_string

from kernelindex.client.connection import Connection
from kernelindex.tests.processes import MANAGE, environment
from runs.actions.corrections import retract
from runs.actions.ingest import ingest
from runs.models import Import, Run
from runs.tests import measurements, samples
from runs.tests.samples import case, digest, publish, result


def test_reading_commands(site, command):
    fast, slow, wide = publish(result("fast"), result("slow", 9000), result(workload=case(16)))
    found = command("search", "scale", "rows", "rows=8").out
    assert f"{fast.hex[:12]}  fast            6.00 µs  1 of 2" in found
    assert "Nothing matches" in command("search", "zzzzqq").out
    assert "2 of 2" in command("show", f"{site.url}/runs/{slow.hex}/cite?format=text#top").out
    assert "not held" not in command("show", slow.hex).out
    assert json.loads(command("show", slow.hex[:8], "--json").out)["primary"]["value"] == 9000
    assert "fast is 1.50× faster than slow" in command("compare", slow.hex, fast.digest).out
    assert "rows        8             16" in command("compare", fast.hex, wide.hex).out
    assert fast.digest in command("cite", fast.hex).out
    assert (
        len(parse_string(command("cite", fast.hex, "--format=bibtex").out, "bibtex").entries) == 1
    )
    assert json.loads(command("cite", fast.hex, "--format=csl").out)[0]["number"] == fast.digest


def test_show_gives_the_command_that_reproduces_a_run_if_there_is_one(site, command, tmp_path):
    [without_code] = publish(result())
    assert "Reproduce" not in command("show", without_code.hex).out
    ingest([measurements.saved(tmp_path, measurements.measurement())], actor="tests")
    measured = Run.objects.get(value=50_000)
    last_line = command("show", measured.hex).out.splitlines()[-1]
    expected = f"kernelindex reproduce {measured.hex[:12]} --server {site.url}"
    assert last_line.split(maxsplit=1) == ["Reproduce", expected]


def test_show_names_no_statistic_where_a_table_stated_none(site, command, tmp_path):
    (tmp_path / "times.csv").write_text(
        "op,kernel,rows,gpu,date,time_us\ngelu,a,8,B200,2026-08-01,9\n"
    )
    command("ingest", tmp_path / "times.csv")
    assert "9.00 µs latency, spread unknown" in command("show", Run.objects.get().hex).out


def test_an_answer_that_lacks_a_key_points_to_the_servers_release(site, command, monkeypatch):
    monkeypatch.setattr(Connection, "get", lambda *arguments: {})
    done = command("show", "0" * 8)
    assert done.status == 2
    assert "If it runs an earlier release, use that release's client." in done.err


@pytest.mark.parametrize("results", [1, 200], ids=["within the buffer", "beyond the buffer"])
def test_output_that_nobody_reads_ends_the_command_quietly(saved, results):
    file = saved(*(result(f"kernel{number}") for number in range(results)))
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with open(writing_end, "w") as closed_pipe:
        done = subprocess.run(
            [*MANAGE, "validate", file],
            env=environment(PYTHONUNBUFFERED=""),
            stdout=closed_pipe,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (done.returncode, done.stderr) == (141, "")


def test_a_strangers_text_cannot_steer_the_terminal(site, command):
    [run] = publish(result())
    retract(Run.objects.all(), actor="tests", reason="Wrong.\x1b[2J")
    shown = command("show", run.hex).out
    assert "RETRACTED" in shown
    assert "Wrong.\\x1b[2J" in shown


@pytest.mark.parametrize(
    ("measured", "status", "words"),
    [
        ({"ns": 5000}, 0, "20.0% faster than"),
        ({"ns": 6030}, 0, "too close to call"),
        ({"ns": 6300, "interval": (6050, 6500)}, 0, "intervals overlap"),
        ({"ns": 6300}, 1, "5.0% slower than"),
        ({"ns": 6300, "interval": (6250, 6350)}, 1, "5.0% slower than"),
        ({"workload": case(16)}, 3, "its workload is"),
        ({"env": samples.environment("NVIDIA H100", "sm_90")}, 3, "its hardware is NVIDIA B200"),
        ({"method": samples.protocol("2")}, 3, "protocol"),
        ({"ns": None, "status": "runtime_error"}, 3, "no result that passed"),
    ],
)
def test_the_gate(site, command, saved, measured, status, words):
    [baseline] = publish(result("base", 6000, interval=(5900, 6100)))
    done = command(
        "place", saved(result("mine", **measured)), "--fail-if-slower-than", baseline.hex
    )
    assert done.status == status, done
    assert words in done.out
    assert Run.objects.count() == 1


def test_the_gate_is_not_passed_by_an_outlier(site, command, saved):
    def timed(name, mean, samples, interval):
        latency = {"mean": mean, "minimum": samples[0], "maximum": samples[1]}
        latency["confidence95"] = interval
        return result(name, timing={"primaryStatistic": "mean", "latencyNs": latency})

    [baseline] = publish(timed("base", 6000, (5800, 6200), [5900, 6100]))
    file = saved(timed("mine", 30_000, (12_000, 900_000), [1000, 59_000]))
    done = command("place", file, "--fail-if-slower-than", baseline.hex)
    assert (done.status, "5.00× slower than" in done.out) == (1, True)


def test_the_gate_judges_the_baselines_own_implementation_if_the_file_has_it(site, command, saved):
    [baseline] = publish(result("base"))
    gate = ("--fail-if-slower-than", baseline.hex, "--json")
    done = command("place", saved(result("base", day=2), result("naive", 90000)), *gate)
    assert (done.status, [j["verdict"] for j in json.loads(done.out)["gate"]]) == (0, ["too_close"])
    broken = saved(result("base", None, status="runtime_error"), result("other", 5000))
    assert command("place", broken, *gate).status == 3
    retract(Run.objects.all(), actor="tests", reason="Wrong.")
    assert command("place", saved(result("base", 5000)), *gate).status == 3


def test_place_and_submit(site, command, saved):
    publish(result("base"))
    path = saved(result("mine", 5000), name='my "résultat".json')
    placed = command("place", path).out
    assert "5.00 µs  1 of 2" in placed
    assert "The floor is" in placed
    told = command("place", path, "--fact", "gpuu=B200")
    assert "gpuu" in told.out + told.err
    sent = json.loads(command("submit", path, "--json").out)
    assert sent["state"] == "pending"
    assert Import.objects.get(id=sent["id"]).files.get().name == "my _résultat_.json"
    assert Run.objects.count() == 1


def test_failures_are_plain_and_never_look_like_a_slower_result(
    site, command, saved, tmp_path, monkeypatch
):
    def message(*arguments):
        done = command(*arguments)
        assert done.status == 2
        return done.err

    assert "No run goes by" in message("show", "0" * 8)
    assert "Name a run" in message("show", " ")
    assert "cannot be read" in message("place", tmp_path / "absent.json")
    assert "is a folder" in message("submit", tmp_path)
    assert "spec.status" in message("place", saved(result(status="great")))
    refusal = message("submit", saved(result(status="great", observedAt="soon")))
    assert len(refusal.splitlines()) == 2
    assert "valid personal token" in message("place", saved(result()), "--token=wrong")
    monkeypatch.delenv("KERNELINDEX_TOKEN")
    assert "Set KERNELINDEX_TOKEN" in message("submit", saved(result()))
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert f"Cannot reach {down}" in message("search", "x", "--server", down)
    monkeypatch.delenv("KERNELINDEX_URL")
    assert "KERNELINDEX_URL" in message("search", "x")


def test_validate_needs_no_server_and_leaves_no_data_folder(saved, command, tmp_path):
    data = tmp_path / "data"
    done = subprocess.run(
        [*MANAGE, "validate", saved(result())],
        env=environment(KERNELINDEX_DATA_DIR=data),
        capture_output=True,
        text=True,
    )
    assert f"{digest(result()[-1])}  BenchmarkRun" in done.stdout
    assert (done.returncode, data.exists()) == (0, False)
    invalid = command("validate", saved(result(status="great")), "--json")
    assert invalid.status == 1
    assert "spec.status" in json.loads(invalid.out)["errors"][0]["where"]


def test_place_needs_no_token_and_tells_the_same_work_once_a_case(
    site, command, tmp_path, monkeypatch
):
    older = measurements.CPU | {"software": {"torch": "2.9.0", "threads": "2"}}
    samples.ingest_json(measurements.measurement(40_000, device=older))
    monkeypatch.delenv("KERNELINDEX_TOKEN")
    done = command("place", measurements.saved(tmp_path, measurements.measurement(), "new.json"))
    assert done.status == 0
    ranks, elsewhere = done.out.split("measured another way")
    assert "50.0 µs   1 of 2 (new group)" in ranks
    assert elsewhere.count("40.0 µs by mine") == 1
    assert "environment: pytorch 2.9.0, threads 2" in elsewhere
