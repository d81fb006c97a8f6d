import json
import re
from xml.etree import ElementTree

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pybtex.database import parse_string
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from runs.actions.corrections import retract, withdraw
from runs.models import Run
from runs.queries.citation import Citation
from runs.tests.samples import publish, result
from runs.views import sitemap

AWKWARD = 'a}, b{ 100% $x_1^2$ #3 & ~\\input "é" </script><b> -- @misc{y,'
_LATEX = get_default_latex_context_db()
_NAMED = {"braceleft": "{", "braceright": "}", "asciicircum": "^", "less": "<", "greater": ">"}
_LATEX.add_context_category(
    "symbols",
    macros=[MacroTextSpec(f"text{name}", char) for name, char in (_NAMED | {"bar": "|"}).items()],
    prepend=True,
)


def bibtex_fields(text):
    [entry] = parse_string(text, "bibtex").entries.values()
    assert len(entry.persons["author"]) == 1
    read = LatexNodes2Text(_LATEX).latex_to_text
    return {name: read(value) for name, value in entry.fields.items()}


def test_every_form_gives_the_facts_and_the_retraction(db, client, get):
    run, _ = publish(result(AWKWARD, impl=_titled(AWKWARD)), result("slow", 9000))

    def forms():
        path = f"/runs/{run.hex[:8]}/cite"
        text, bibtex, csl = (
            client.get(path, {"format": name}, follow=True).text.strip()
            for name in ("text", "bibtex", "csl")
        )
        assert get(path) == {"text": text, "bibtex": bibtex, "csl": json.loads(csl)}
        csl_text = " ".join(map(str, json.loads(csl)[0].values()))
        assert "<b>" not in csl_text
        return text, " ".join(bibtex_fields(bibtex).values()), csl_text.replace("\u2060", "")

    facts = [AWKWARD, f"http://testserver/runs/{run.hex}", run.digest, "NVIDIA B200", "6.00"]
    for form in forms():
        for fact in [*facts, "rank 1 of 2", run.source.name, str(timezone.now().date())]:
            assert fact in form
    retract(Run.objects.filter(id=run.id), actor="tests", reason="Off by 10%.\n}Sorry")
    for form in forms():
        assert "unranked" in form
        assert "Off by 10%. }Sorry" in form
    assert "</script><b>" not in client.get(f"/runs/{run.hex}/cite").text
    assert client.get(f"/runs/{run.hex}/cite?format=ris").status_code == 400


def _titled(title):
    manifest = result()[1]
    return manifest | {"metadata": {"name": "kernel", "title": title}}


@pytest.fixture
def run(db):
    return publish(result())[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('ab{}\\%&$#_^~<>|"@,=-é', min_size=1))
def test_any_name_survives_a_bibtex_parser(run, name):
    run.implementation.name, run.implementation.author = name, f"{name} and {name}"
    bibtex = Citation(run, "https://example.org/runs/1", timezone.now().date()).bibtex
    assert bibtex_fields(bibtex)["title"] == run.title


def test_the_badge_follows_the_rank(run, client):
    def words():
        response = client.get(f"/runs/{run.hex}/badge.svg")
        assert response["Content-Type"] == "image/svg+xml"
        return ElementTree.fromstring(response.content).get("aria-label")

    assert words() == "KernelIndex: only result"
    publish(result("faster", 5000))
    assert words() == "KernelIndex: rank 2 of 2"
    retract(Run.objects.filter(id=run.id), actor="tests", reason="Wrong.")
    assert words() == "KernelIndex: retracted"
    withdraw(Run.objects.filter(id=run.id), actor="tests", reason="Private.")
    for page in ("badge.svg", "cite", "cite?format=bibtex"):
        assert client.get(f"/runs/{run.hex}/{page}").status_code == 410


def test_a_run_page_describes_itself_to_previews(db, client):
    [run] = publish(result(impl=_titled(AWKWARD)))
    page = client.get(run.get_absolute_url()).text
    data = json.loads(re.search(r'application/ld\+json">(.*?)</script>', page)[1])
    assert (data["name"], data["identifier"]) == (run.title, run.digest)
    assert data["variableMeasured"]["value"] == 6000
    assert page.count(f'<link rel="canonical" href="{data["url"]}">') == 1
    assert re.search(r'og:description" content="6.00 µs mean latency on NVIDIA B200', page)


def test_the_sitemap_lists_each_public_page_once(index, client, monkeypatch):
    def addresses(url):
        return [entry[0].text for entry in ElementTree.fromstring(client.get(url).content)]

    monkeypatch.setattr(sitemap, "IDS_A_PAGE", 2)
    withdraw(Run.objects.filter(id=index.close.id), actor="tests", reason="Private.")
    start = re.search("Sitemap: (.*)", client.get("/robots.txt").text)[1]
    found = [url for page in addresses(start) for url in addresses(page)]
    runs = [url.rpartition("/")[2] for url in found if "/runs/" in url]
    assert sorted(runs) == sorted(run.hex for run in Run.objects.public())
    assert {client.get(url).status_code for url in found} == {200}
    assert client.get(f"/sitemap-runs-{10**30}.xml").status_code == 404


def test_the_links_for_agents_lead_somewhere(index, client):
    links = re.findall(r"\]\((.*?)\)", client.get("/llms.txt").text)
    assert len(links) > 5
    assert {client.get(url).status_code for url in links if "/exports/" not in url} == {200}
