import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string

from attestations.actions.checking import community_source
from runs.actions.privacy import privacy_preview
from runs.actions.publish.context import store_artifacts
from runs.admin.base import page_of
from runs.history.tests.jobs import Job, table
from runs.importers.bundle import Bundle
from runs.importers.entries import ArtifactInfo
from runs.manifests.canonical import digest_of_bytes
from runs.models import Implementation, Project
from runs.policy.names import without_addresses
from runs.tests import samples
from runs.tests.admin.curating import bundle_bytes, previewed
from runs.tests.importers import tool_files as tools

pytestmark = pytest.mark.django_db


def artifact(content, kind="log", **columns):
    return ArtifactInfo(digest_of_bytes(content.encode()), kind, content=content, **columns)


def exposed(*artifacts):
    with Bundle() as bundle:
        for each in artifacts:
            bundle.add_artifact(each)
        return privacy_preview(bundle)


@pytest.mark.parametrize(
    ("line", "what", "text"),
    [
        ('File "/home/ada/k.py", line 3', "home folder", "/home/ada"),
        ("/Users/ada.l/k.cu(4): error", "home folder", "/Users/ada.l"),
        (r"C:\Users\ada\k.cu", "home folder", r"C:\Users\ada"),
        ("cd /root/.cache", "home folder", "/root"),
        ("ada@gpu-07:~$ make", "address", "ada@gpu-07"),
        ("connect to gpu-07.lab.internal failed", "host name", "gpu-07.lab.internal"),
        ("Hostname: gpu-07", "host name", "Hostname: gpu-07"),
        ("NODE_NAME=gpu-07", "host name", "NODE_NAME=gpu-07"),
        ("on ip-172-31-4-9", "host name", "ip-172-31-4-9"),
        ("NCCL INFO using 10.1.2.3<0>", "host name", "10.1.2.3"),
    ],
)
def test_what_looks_private_is_pointed_out(line, what, text):
    found = exposed(artifact("filler\n" * 50 + line))
    assert found["findings"] == [{"what": what, "text": text, "files": 1}]
    ((before, marked, after),) = found["excerpts"][0]["lines"]
    assert (marked, before + marked + after) == (text, line)


def test_ordinary_compiler_output_is_not():
    log = "@triton.jit\nx = threading.local()\nnvcc 12.8.1.2 in /usr/local/cuda\nc = a @ b"
    log += "\nacme/main@da39a3ee5e6b in nvcr.io/pytorch@sha256:0a"
    assert exposed(artifact(log))["findings"] == []


def test_only_new_and_releasable_content_counts():
    store_artifacts([known := artifact("/home/known/x")])
    found = exposed(known, artifact("a", "source"), artifact("b", "source", license="MIT"))
    assert (found["files"], found["held_back"], found["findings"]) == (1, 1, [])


def test_a_log_stays_text_on_the_page():
    found = exposed(artifact("<script>\x00\x1b[31m /home/ada/x"))
    page = render_to_string("admin/curation/import_exposure.html", {"exposure": found})
    assert r"&lt;script&gt;\x00\x1b[31m <mark>/home/ada</mark>/x" in page


def test_names_and_descriptions_are_searched_too(curator):
    solution = tools.SOLUTION | {"author": "ada@example.org", "description": "See /home/ada/k"}
    files = [(f"{n}.json", tools.as_bytes(each)) for n, each in enumerate([solution, tools.TRACE])]
    batch = previewed(curator, *files, ("d.json", tools.as_bytes(tools.DEFINITION)))
    text = samples.page_text(curator.get(page_of(batch)))
    assert "Address ada@example.org, in implementations: authors.name" in text
    assert "Home folder /home/ada, in implementations: description" in text


def traced(author, **solution):
    solution = tools.SOLUTION | {"author": author} | solution
    return tools.DEFINITION, solution, tools.TRACE | {"solution": solution["name"]}


def test_ingest_warns_of_what_it_makes_public_once():
    files = traced("ada@example.org")
    assert [each for each in tools.publish(*files).warnings if "makes public" in each] == [
        "This makes public the address ada@example.org (in implementations: authors.name).",
        "This makes public the home folder /home/someone (in a log or source file).",
    ]
    assert not any("makes public" in each for each in tools.publish(*files).warnings)


def test_a_project_token_is_warned_too():
    (warning,) = Job().publish(2, table(2.0, provider="/home/ada/k"))["warnings"]
    assert "home folder /home/ada" in warning


def test_no_address_becomes_a_slug_or_an_owners_name():
    for number, author in enumerate(["ada@one.org", "Ada@Two.Org", "Bo Li <bo@one.org>"]):
        code = [{"path": "main.py", "content": f"run = {number}"}]
        tools.publish(*traced(author, name=f"by {author}", sources=code))
    tools.publish(tools.TRITON, facts=tools.FACTS | {"project": "cy+gpu@one.org"})
    result = samples.result(impl=(written := samples.implementation(projectRevision={})))
    written["metadata"]["authors"] = [{"name": "di@one.org"}]
    assert samples.ingest_json(result).errors == []
    source = community_source(User.objects.create_user("ed@one.org"))
    names = [*Project.objects.values_list("name", "slug"), (source.name, source.slug)]
    assert len(names) == 6
    assert ("Bo Li", "bo-li") in names
    assert "org" not in str([names, list(Implementation.objects.values_list("slug"))]).lower()


@pytest.mark.parametrize("name", ["x@w.T", "q@k.transpose(1, 2)", "a@b.mT", "acc@1.0", "@ada"])
def test_other_names_with_an_at_sign_stay(name):
    assert without_addresses(name) == name


def test_a_label_that_names_a_host_is_found_until_it_is_public(curator):
    result = samples.result(method=samples.protocol("10.11.0.33"))
    result[-1]["metadata"]["labels"] = {"host": "gpu-07"}

    def stated():
        return previewed(curator, ("a.json", bundle_bytes(result))).preview["exposure"]["stated"]

    assert stated() == [
        {"what": "host name", "text": "host: gpu-07", "places": ["runs: labels.host"]}
    ]
    samples.publish(result)
    assert stated() == []


def test_control_and_direction_characters_reach_no_page(curator, client):
    name = "fast\u202e\x1b[31m\u200f\x85\u2066er µs"
    (run,) = samples.publish(samples.result(name, env=samples.environment(f"NVIDIA {name}")))
    rows = (run, run.group, run.implementation, run.operation, run.hardware)
    pages = [client.get(row.get_absolute_url()) for row in rows] + [curator.get(page_of(run))]
    for page in pages:
        assert "fast\ufffd\ufffd[31m\ufffd\ufffder µs" in page.text
        assert not set(page.text) & set("\u202e\x1b\u200f\x85\u2066")
    assert client.get(f"/api/v1/runs/{run.hex}").json()["implementation"]["name"] == name
