import pytest
from django.template.loader import render_to_string

from runs.actions.exposure import exposure
from runs.actions.publish.context import store_artifacts
from runs.importers.bundle import Bundle
from runs.importers.entries import ArtifactInfo
from runs.manifests.canonical import digest_of_bytes

pytestmark = pytest.mark.django_db


def artifact(content, kind="log", **columns):
    return ArtifactInfo(digest_of_bytes(content.encode()), kind, content=content, **columns)


def exposed(*artifacts):
    with Bundle() as bundle:
        for each in artifacts:
            bundle.add_artifact(each)
        return exposure(bundle)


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
    assert exposed(artifact(log))["findings"] == []


def test_only_new_and_releasable_content_counts():
    store_artifacts([known := artifact("/home/known/x")])
    found = exposed(known, artifact("a", "source"), artifact("b", "source", license="MIT"))
    assert (found["files"], found["held_back"], found["findings"]) == (1, 1, [])


def test_a_log_stays_text_on_the_page():
    found = exposed(artifact("<script>\x00\x1b[31m /home/ada/x"))
    page = render_to_string("admin/desk/import_exposure.html", {"exposure": found})
    assert r"&lt;script&gt;\x00\x1b[31m <mark>/home/ada</mark>/x" in page
