import pytest

from runs.actions.editorial import hide_artifacts
from runs.manifests.canonical import digest_of_bytes
from runs.models import Artifact
from runs.queries.source_diff import diff_of
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def revision(version, code, ns, **spec):
    digest = digest_of_bytes(code.encode())
    Artifact.objects.create(
        digest=digest, kind="source", content=code, has_content=True, released=True
    )
    implementation = s.implementation(
        "tiled", projectRevision={"version": version}, source={"contentDigest": digest}, **spec
    )
    implementation["metadata"]["name"] = "tiled"
    return s.result(ns=ns, impl=implementation)


def test_revisions_share_a_page_with_recipe_and_rivals(client):
    install = {"kind": "pip", "command": "pip install 'tiled<3'"}
    usable = {
        "licensing": {"declared": "MIT"},
        "buildVariants": [{"name": "wheel", "install": install, "requirements": {"items": "1"}}],
    }
    (old,) = s.publish(revision("1", "a", 2000))
    (new,) = s.publish(revision("2", "b", 1000, **usable))
    (rival,) = s.publish(s.result("rival", 1500))
    url = new.implementation.get_absolute_url()
    response = client.get(url)
    assert set(response.context["page"].rows) == {old, new}
    for fact in ("MIT", "pip install 'tiled<3'", "Needs items 1"):
        assert fact in s.page_text(response)
    assert f"a={new.implementation.slug}&amp;b={rival.implementation.slug}" in response.text
    earlier = client.get(url, {"revision": old.implementation.hex})
    assert earlier.context["page"].rows == [old]
    assert "licence not stated" in s.page_text(earlier)


def test_a_diff_needs_both_files_to_be_public(client):
    old, new = s.publish(revision("1", "x = 1\nsecret\n", 2000), revision("2", "x = 1\n<b>\n", 900))
    url = new.implementation.get_absolute_url()
    query = {"from": old.implementation.hex, "to": new.implementation.hex}
    assert "Show the diff" in s.page_text(client.get(url))
    assert "x = 1 -secret +<b>" in s.page_text(client.get(f"{url}/diff", query))
    hide_artifacts(Artifact.objects.filter(content__contains="secret"), actor="t", reason="Private")
    assert "Show the diff" not in s.page_text(client.get(url))
    assert "secret" not in s.page_text(client.get(f"{url}/diff", query), 404)


def test_a_diff_of_long_files_stays_small():
    lines = [f"line {n}" for n in range(20_000)]
    changed = diff_of("\n".join(lines), "\r\n".join([*lines[:9000], "new", *lines[9001:]]))
    assert (changed.added, changed.removed, len(changed.lines)) == (1, 1, 9)
    assert changed.lines[0].text == "@@ line 8998, now 8998 @@"
    assert diff_of("\n".join(lines), "\n".join(reversed(lines))).too_large
    assert diff_of("", f"{'<' * 300}\n" * 2000).is_cut
