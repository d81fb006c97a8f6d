"""`fetch`, against a live site and a stand-in for the source on loopback."""

import json
from pathlib import Path

import pytest

from kernelindex.client import fetching
from kernelindex.client.connection import Connection
from runs.actions.ingest import ingest
from runs.importers.formats.measure.specs import digest_of_spec
from runs.importers.formats.traces.cases import case_spec
from runs.importers.results.definitions import operation_spec
from runs.importers.results.nodes import Node
from runs.manifests import kinds
from runs.manifests.canonical import digest_of_bytes
from runs.manifests.manifest import envelope
from runs.manifests.problems import Where
from runs.models import Run
from runs.sync.fetching import why_not_allowed
from runs.tests import measurements as m
from runs.tests.sync.conftest import certificate, server, unlisted, waits  # noqa: F401

pytestmark = pytest.mark.usefixtures("site")

DATA_SET = "/datasets/flashinfer-ai/flashinfer-trace"
COMMIT = "da915083d4c7c5e61aa3005e3d17ae488e0fc71c"
RAW = f"{DATA_SET}/resolve/{COMMIT}"
SOLUTION_PATH = "solutions/someone/softmax/softmax_rows/mine.json"
DEFINITION_PATH = f"{RAW}/definitions/softmax/softmax_rows.json"
DEFINITION = m.DEFINITION | {"reference": m.REFERENCE}
SOLUTION = {
    "name": "mine",
    "spec": {
        "language": "python",
        "entry_point": "main.py::run",
        "destination_passing_style": False,
    },
    "sources": [{"path": "main.py", "content": m.KERNEL}],
}
RANDOM = {"axes": {"rows": 8}, "inputs": {"x": {"type": "random"}}}
RECORDED = {
    "axes": {"rows": 8},
    "inputs": {"x": {"type": "safetensors", "path": "./blob/x.safetensors", "tensor_key": "x"}},
}


@pytest.fixture
def source(server, monkeypatch):  # noqa: F811
    """Stands in for Hugging Face: each of its addresses that the site gives leads here instead."""
    get = Connection.get

    def redirected(self, path, **query):
        answer = json.dumps(get(self, path, **query))
        if path.endswith(("/reproduction", "/problem")):
            answer = answer.replace("https://huggingface.co/", f"https://{server.host}/")
        return json.loads(answer)

    monkeypatch.setattr(Connection, "get", redirected)
    monkeypatch.setattr(fetching, "KNOWN_HOSTS", (server.host,))
    server.answer(DEFINITION_PATH, DEFINITION)
    server.answer(f"{RAW}/{SOLUTION_PATH}", (307, {"Location": "/cache/1"}, b""))
    server.answer("/cache/1", SOLUTION)
    return server


def catalog_run(line=RANDOM):
    """As the public catalog has FlashInfer-Bench's: digests and links, and no code."""
    operation = operation_spec(Node(DEFINITION, Where(""))) | {"reference": {"language": "python"}}
    digest = digest_of_spec(kinds.OPERATION, operation)
    case = case_spec(Node(line, Where("")), digest, operation, is_sol=False)
    case["axes"].pop("inputs_id", None)
    implementation = {
        "projectRevision": {"repository": f"https://huggingface.co{DATA_SET}", "commit": COMMIT},
        "operation": {"specDigest": digest},
        "callable": {"language": "python", "path": "main.py", "symbol": "run"},
        "support": {"hardwareArchitectures": ["sm_100"], "dtypes": ["fp32"]},
        "source": {"contentDigest": digest_of_bytes(m.KERNEL.encode()), "fileName": "main.py"},
        "licensing": {"declared": "Apache-2.0"},
    }
    specs = {
        "implementation": (kinds.IMPLEMENTATION, implementation),
        "workload": (kinds.CASE, case),
        "protocol": (
            kinds.PROTOCOL,
            {
                "harness": {"name": "theirs"},
                "measurement": {"timer": "t", "primaryStatistic": "mean"},
            },
        ),
        "environment": (
            kinds.ENVIRONMENT,
            {
                "hardware": {
                    "vendor": "nvidia",
                    "product": "NVIDIA B200",
                    "architecture": "sm_100",
                },
                "software": {},
            },
        ),
    }
    run = {f"{part}Digest": digest_of_spec(*each) for part, each in specs.items()} | {
        "observedAt": "2026-06-01T00:00:00Z",
        "status": "passed",
        "timing": {"primaryStatistic": "mean", "latencyNs": {"mean": 9000}},
        "sourceNative": {"source": "flashinfer-bench", "metrics": {"speedup_factor": 3.5}},
    }
    link = {"url": f"https://huggingface.co{DATA_SET}/blob/{COMMIT}/{SOLUTION_PATH}"}
    manifests = [envelope(*each, {"name": "mine", "sourceRefs": [link]}) for each in specs.values()]
    manifests.append(envelope(kinds.OPERATION, operation, {"name": "softmax-rows"}))
    manifests.append(envelope(kinds.RUN, run, {"name": "run"}))
    assert ingest([m.saved(Path(), manifests, "catalog.json")], actor="tests").errors == []
    return Run.objects.get()


def measured_run(**changes):
    assert ingest([m.saved(Path(), m.measurement(**changes))], actor="tests").errors == []
    return Run.objects.get(implementation__name="mine")


def files_in(folder):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def test_from_the_site_and_twice(command):
    run = measured_run(reference=f"# SPDX-License-Identifier: ISC\n{m.REFERENCE}")
    done = command("fetch", run.get_absolute_url(), "got")
    assert "kernelindex measure got got/candidate.py got/code/mine.py" in done.out
    files = files_in("got")
    assert files["code/mine.py"] == m.KERNEL
    assert json.loads(files["definition.json"])["inputs"] == m.DEFINITION["inputs"]
    assert json.loads(files["workload.jsonl"])["axes"] == {"rows": 256}
    assert "torch.softmax" in files["candidate.py"]
    assert "SPDX" not in files["candidate.py"]

    Path("got/candidate.py").write_text("my work")
    assert command("fetch", run.hex, "got").status == 0
    assert files_in("got") == files | {"candidate.py": "my work"}
    Path("got/code/mine.py").write_text("my changes")
    Path("got/definition.json").unlink()
    done = command("fetch", run.hex, "got")
    assert (done.status, "is there, and differs" in done.err) == (2, True)
    assert not Path("got/definition.json").exists()


def test_an_operation_by_slug_address_or_digest(command, site):
    operation = measured_run().operation
    for name in (operation.slug, site.url + operation.get_absolute_url(), operation.digest):
        assert command("fetch", name).status == 0
    assert set(files_in(operation.slug)) == {"definition.json", "workload.jsonl", "candidate.py"}
    done = command("fetch", "nothing-like-it", "--json")
    assert (done.status, "no run or operation" in json.loads(done.out)["error"]) == (2, True)


def test_private_code_is_not_fetched(command):
    done = command("fetch", measured_run(license="").hex, "got")
    assert (done.status, Path("got").exists()) == (2, False)


def test_nothing_is_written_through_a_link(command):
    Path("elsewhere").mkdir()
    Path("got").mkdir()
    Path("got/code").symlink_to("../elsewhere")
    assert command("fetch", measured_run().hex, "got").status == 2
    assert files_in("elsewhere") == {}


@pytest.mark.parametrize("swapped", ["e.sum", "dim=-1", '"rows": 256', '"symbol": "run"'])
def test_a_site_that_swaps_anything_is_not_believed(command, monkeypatch, swapped):
    run, get = measured_run(), Connection.get

    def tampered(self, path, **query):
        other = swapped.replace("sum", "max").replace("-1", "0").replace("256", "2")
        answer = json.dumps(get(self, path, **query))
        return json.loads(answer.replace(swapped, other.replace("run", "main")))

    monkeypatch.setattr(Connection, "get", tampered)
    done = command("fetch", run.hex, "got")
    assert (done.status, "was not used" in done.err, Path("got").exists()) == (2, True, False)


def test_from_the_source(command, source):
    done = command("fetch", catalog_run().hex, "got")
    assert done.status == 0, done.err
    assert files_in("got")["code/main.py"] == m.KERNEL
    assert "but not its text" in done.out
    assert set(source.authorizations) == {None}


def test_recorded_inputs_come_too(command, source):
    lines = [{"workload": RECORDED | {"axes": {"rows": 1}}}, {"workload": RECORDED}]
    text = "\n".join(map(json.dumps, lines))
    source.answer(f"{RAW}/workloads/softmax/softmax_rows.jsonl", text.encode())
    source.answer(f"{RAW}/blob/x.safetensors", b"tensors")
    assert command("fetch", catalog_run(RECORDED).hex, "got").status == 0
    assert files_in("got")["blob/x.safetensors"] == "tensors"
    assert json.loads(files_in("got")["workload.jsonl"]) == RECORDED


def test_only_what_the_digest_covers_is_used(command, source):
    extra = {"path": "sitecustomize.py", "content": "print('unseen')"}
    source.answer("/cache/1", SOLUTION | {"sources": [*SOLUTION["sources"], extra]})
    done = command("fetch", catalog_run().hex, "got")
    assert "left out: sitecustomize.py" in done.out
    assert list(files_in("got/code")) == ["main.py"]


@pytest.mark.parametrize(
    ("path", "reply", "words"),
    [
        ("/cache/1", SOLUTION | {"sources": [{"path": "main.py", "content": "x"}]}, "digest"),
        ("/cache/1", SOLUTION | {"sources": [{"path": "../main.py", "content": "x"}]}, "inside"),
        ("/cache/1", (404, {}, b""), "answered 404"),
        ("/cache/1", (302, {"Location": "http://127.0.0.1/"}, b""), "not an https URL"),
        (DEFINITION_PATH, DEFINITION | {"op_type": "other"}, "operation's digest"),
    ],
)
def test_what_the_source_gets_wrong_is_refused(command, source, path, reply, words):
    source.answer(path, reply)
    done = command("fetch", catalog_run().hex, "got")
    assert (done.status, words in done.err, Path("got").exists()) == (2, True, False)


def test_no_other_host_is_asked(command, source, unlisted):  # noqa: F811
    source.answer("/cache/1", (302, {"Location": unlisted.answer("/x", SOLUTION)}, b""))
    done = command("fetch", catalog_run().hex, "got")
    assert (done.status, "not on a known host" in done.err, unlisted.requests) == (2, True, [])


def test_the_known_hosts():
    for host in ("huggingface.co", "cas-bridge.xethub.hf.co"):
        assert why_not_allowed(f"https://{host}/x", fetching.KNOWN_HOSTS) == ""
    for host in ("huggingface.co.example", "nothf.co", "a.hf.co:8443", "a.hf.co@example"):
        assert why_not_allowed(f"https://{host}/x", fetching.KNOWN_HOSTS)


@pytest.mark.torch
def test_another_harnesss_run_is_reproduced_apart(command, source, few_rounds):
    done = command("reproduce", catalog_run().hex, "--yes", "--post", "--json")
    assert done.status == 0, done.err
    answer = json.loads(done.out)
    assert (answer["comparison"]["outcome"], answer["comparison"]["listedSpeedup"]) == (
        "apart",
        3.5,
    )
    assert (answer["note"]["type"], answer["note"]["agrees"]) == ("reproduced", None)
