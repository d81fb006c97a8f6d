import hashlib

import pytest

from runs.actions.corrections import withdraw
from runs.actions.editorial import release_artifacts
from runs.models import Artifact, Run
from runs.tests.importers.tool_files import DEFINITION, SOLUTION, TRACE, publish, trace
from runs.tests.samples import page_text

pytestmark = pytest.mark.django_db


def source_url(files, facts):
    sources = [{"path": path, "content": content} for path, content in files.items()]
    publish(DEFINITION, SOLUTION | {"sources": sources}, TRACE, facts=facts)
    return Artifact.objects.get(kind="source", problems=None).get_absolute_url()


def test_each_file_is_highlighted_as_text_and_downloads_whole(client):
    files = {"k.cu": "__global__ void k() {} // <script>\n", "<b>.py": "def run(): pass\n"}
    url = source_url(files, {"license": "MIT"})
    html = client.get(url).content.decode()
    assert '<span class="kr">__global__</span>' in html
    assert '<span class="k">def</span>' in html
    assert "// &lt;script&gt;" in html
    assert "<h3>&lt;b&gt;.py</h3>" in html
    assert "MIT" in html
    raw = client.get(f"{url}/raw")
    assert raw["Content-Type"] == "text/plain; charset=utf-8"
    assert url.endswith(hashlib.sha256(raw.content).hexdigest())
    assert url in client.get(Run.objects.get().get_absolute_url()).content.decode()


def test_source_with_no_licence_waits_for_a_curator(client):
    url = source_url({"main.py": "secret_sauce = 1\n"}, {})
    for response in page_text(client.get(url)), page_text(client.get(f"{url}/raw"), 403):
        assert "secret_sauce" not in response
        assert "until a curator releases it" in response
    release_artifacts(Artifact.objects.all(), actor="tests", reason="Its author agreed.")
    assert client.get(f"{url}/raw").content == b"secret_sauce = 1\n"


def test_artifacts_go_when_the_last_run_that_names_them_is_withdrawn(client):
    publish(DEFINITION, SOLUTION, TRACE, trace(workload__axes={"M": 9}), facts={"license": "MIT"})
    urls = [a.get_absolute_url() + end for a in Artifact.objects.all() for end in ("", "/raw")]
    for run, status in zip(Run.objects.all(), (200, 410), strict=True):
        withdraw(Run.objects.filter(id=run.id), actor="tests", reason="Its author asked.")
        assert [client.get(url).status_code for url in urls] == [status] * 6


@pytest.mark.parametrize("line", ["a=[1,2]<b\n", "字"])
def test_a_large_file_makes_a_small_page(client, line):
    url = source_url({"main.py": line * 100_000}, {"license": "MIT"})
    page = client.get(url)
    assert len(page.content) < 200_000
    assert "Only the beginning" in page_text(page)
    assert client.get(f"{url}/raw").content.decode() == line * 100_000


def test_what_is_not_held(client):
    publish(TRACE, keep_logs=False)
    url = Artifact.objects.get().get_absolute_url()
    assert "not held here" in page_text(client.get(url))
    assert client.get(f"{url}/raw").status_code == 404
    assert client.get(f"/artifacts/{'0' * 64}").status_code == 404
