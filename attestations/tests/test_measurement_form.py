"""The note form, given the file of a measurement."""

import json
import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict

from attestations.forms.upload import unpacked
from attestations.models import Attestation
from attestations.tests.visitors import PASSWORD, published_measurement
from runs.tests import measurements as m
from runs.tests.samples import page_text

TEXT = json.dumps(m.measurement(51_000, at="2026-08-02T09:00:00.000Z"), indent=1)
HTMX = {"HX-Request": "true", "HX-Target": "note-form"}


@pytest.fixture
def path(db):
    return f"/runs/{published_measurement(m.measurement())['mine'].hex}/attest"


def with_file(content=None, **fields):
    content = TEXT.encode() if content is None else content
    return {"measurement": SimpleUploadedFile("mine.json", content), "author": "ann", **fields}


def value_of(name, response):
    return unescape(re.search(rf'name="{name}" value="(.*?)"', response.content.decode())[1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_is_read_as_people_save_it(client, path, encoding):
    content = TEXT.replace("\n", "\r\n").encode(encoding)
    assert client.post(path, with_file(content)).status_code == 302
    note = Attestation.objects.get()
    assert (note.type, note.observed_ns, note.device) == ("reproduced", 51_000, "AMD EPYC")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "mine.json: is not a file that “kernelindex measure --output” wrote"),
        (b'{"cases": []}', "is not a file that"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x81\xff", "it is not text"),
        (TEXT[:200].encode(), "mine.json:"),
        (TEXT.encode() * 2, "must hold one measurement"),
        (TEXT.replace("51000", "-1").encode(), "results[1].samples[2][1]: must be greater than 0"),
        (TEXT.encode() + b" " * 2**21, "is past the limit of 2 MiB"),
    ],
    ids=["empty", "other", "image", "cut", "two", "negative", "large"],
)
def test_a_bad_file_is_explained_and_the_text_stays(client, path, content, message):
    response = client.post(path, with_file(content, body="Clocks locked."), headers=HTMX)
    text = page_text(response, 400)
    assert message in text
    assert "Clocks locked." in text
    assert "This field is required" not in text
    assert not Attestation.objects.exists()


def test_the_file_outlives_an_error_without_its_code(client, path):
    refused = client.post(path, with_file(observed="5 us"))
    assert "Send mine.json" in page_text(refused, 400)
    carried = value_of("carried", refused)
    assert b"e.sum" not in unpacked(carried)[0][1]
    assert client.post(path, {"carried": carried, "author": "ann"}).status_code == 302
    assert Attestation.objects.get().observed_ns == 51_000


def resumed(client, path, fields):
    asked = client.post(f"/account/sign-in/draft?next={path}", fields)
    draft = value_of("draft", asked)
    assert QueryDict(draft)["body"] == fields["body"]
    login = {"username": "member", "password": PASSWORD, "next": path, "draft": draft}
    return client.post("/account/sign-in", login, follow=True)


def test_the_file_outlives_signing_in(client, member, path):
    form = resumed(client, path, with_file(body="Clocks locked."))
    assert "Clocks locked." in page_text(form)
    client.post(path, {"carried": value_of("carried", form)})
    assert list(Attestation.objects.values_list("author", "observed_ns")) == [("member", 51_000)]


def test_a_draft_says_that_a_bad_file_was_not_kept(client, member, path):
    form = resumed(client, path, with_file(b"{", body="Clocks locked."))
    assert "mine.json was not kept" in page_text(form)
