"""Every chart downloads as an SVG file that stands alone."""

import html
import re
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import resolve

from attestations.tests.visitors import approved_note
from runs.actions import corrections
from runs.actions.writing import writing
from runs.history.tests.jobs import Job
from runs.models import Source
from runs.serving.tests import samples as serving
from runs.suites.tests.evaluations import LEVEL_1, baseline, evaluation
from runs.tests import samples as s
from runs.tests.pages.test_model_kernels import MI300X, norm
from runs.tests.problems import measured

pytestmark = pytest.mark.django_db
SVG = "{http://www.w3.org/2000/svg}"
PAGES_A_ROUTE = 12


def downloaded(client, address):
    response = client.get(address)
    assert response.status_code == 200, address
    assert response["Content-Type"].startswith("image/svg+xml")
    assert re.fullmatch(r'attachment; filename="[a-z0-9-]+\.svg"', response["Content-Disposition"])
    return ElementTree.fromstring(response.content)


def words(svg):
    return " ".join(text.text for text in svg.iter(f"{SVG}text"))


def download_links(page):
    return [html.unescape(url) for url in re.findall(r'class="download"[^>]*href="([^"]+)', page)]


@pytest.fixture
def operation():
    first, *_ = s.publish(
        norm("slow", 90_000, 2000),
        norm("slow", 400_000, 8000),
        norm("on-amd", 90_000, 2000, env=MI300X),
        norm("on-amd", 400_000, 8000, env=MI300X),
    )
    return first.operation


def pages_from(client, *start):
    """Follows the site's own links, to a few pages of each route."""
    queue, seen = list(start), {}
    for path in queue:
        of_route = seen.setdefault(resolve(path).view_name, set())
        if path in of_route or len(of_route) == PAGES_A_ROUTE:
            continue
        of_route.add(path)
        response = client.get(path)
        if response.status_code == 200 and "html" in response["Content-Type"]:
            page = response.content.decode()
            yield path, page
            queue += re.findall(r'<a href="(/(?!api/|admin/)[^"?#]*)"', page)


def assert_stands_alone(svg, path):
    assert svg.tag == f"{SVG}svg"
    assert svg.find(f"{SVG}title").text[:30] in words(svg)
    assert re.search(r"Source: .+; drawn by KernelIndex", words(svg)), f"{path} credits nobody"
    assert f"http://testserver{path}" in words(svg).replace(" ", "")
    assert svg.findall(f"{SVG}text[@class='plain']"), f"{path} does not say what was measured"
    text = ElementTree.tostring(svg, encoding="unicode")
    assert not re.search(r"href|var\(|url\(|@import|vector-effect|foreignObject|script", text)
    styled = set(re.findall(r"\.([a-z]\w*)", svg.find(f"{SVG}style").text))
    used = {name for each in svg.iter() for name in each.get("class", "").split()}
    assert used <= styled


@pytest.mark.slow
def test_every_chart_on_the_site_downloads(client, operation):
    for day in range(2, 7):
        (leader,) = s.publish(norm(f"quick-{day}", 80_000 - 5000 * day, 2000, day=day))
    moderator = Client()
    moderator.force_login(User.objects.create_superuser("moderator"))
    approved_note(client, moderator, leader, observed="51 µs")
    baseline(10, 10, 10, 10, 10)
    evaluation("model", 5, "wrong", 20, 2, 9)
    Job("nightly").replay([{"scale": 1.0}] * 6 + [{"scale": 2.0}] * 3)
    serving.publish(serving.served("small", 100, 20), serving.served("large", 200, 50))
    start = ["/", leader.get_absolute_url(), measured().get_absolute_url(), LEVEL_1]

    routes, titles = set(), set()
    for path, page in pages_from(client, *start, "/projects/nightly/history"):
        links = download_links(page)
        assert len(links) == len(set(links)) == page.count('<svg class="chart"'), path
        for link in links:
            svg = downloaded(client, link)
            assert_stands_alone(svg, urlsplit(link).path)
            routes.add(resolve(path).view_name)
            titles.add(svg.find(f"{SVG}title").text)
        if links:
            assert client.get(f"{path}?format=svg").content == client.get(links[0]).content
    assert routes >= {"home", "operation", "group", "run", "gpu", "suite", "series", "serving"}
    assert titles >= {
        "The time of every call",
        "Times that readers measured, against the listed one",
    }


def test_no_template_draws_a_chart_without_offering_it():
    for path in (settings.ASSETS_DIR / "templates").rglob("*.html"):
        text = path.read_text()
        assert text.count('<svg class="chart"') == text.count("{% chart_caption "), path


def test_the_file_has_the_pages_filters_and_names_its_lines(client, operation):
    page = f"{operation.get_absolute_url()}?hardware=MI300X"
    link = download_links(client.get(page).content.decode())[0]
    text = words(downloaded(client, link))
    assert "on-amd" in text
    assert "slow" not in text
    assert "on AMD Instinct MI300X" in text
    assert f"http://testserver{page} " in text
    refreshed = client.get(page, headers={"HX-Request": "true", "HX-Target": "results"})
    assert download_links(refreshed.content.decode())[0] == link


def test_a_chart_is_chosen_by_name_or_number(client, operation):
    page = f"{operation.get_absolute_url()}?format=svg"
    assert "against rows" in words(downloaded(client, page))
    for chart in ("achieved-bandwidth", "2"):
        assert words(downloaded(client, f"{page}&chart={chart}")).startswith("Achieved bandwidth")
    for chart in ("0", "3", "-1", "pie"):
        refusal = s.page_text(client.get(f"{page}&chart={chart}"), 404)
        assert "no such chart. It has mean-latency-against-rows, achieved-bandwidth." in refusal


@pytest.mark.parametrize("path", ["/", "/runs", "/methodology", "/search?q=norm"])
def test_a_page_without_a_chart_says_so(client, path):
    response = client.get(f"{path}{'&' if '?' in path else '?'}format=svg")
    assert "This page draws no chart" in s.page_text(response, 404)


def test_a_filter_that_the_page_would_ignore_is_refused(client):
    serving.publish(serving.served("small", 100, 20), serving.served("large", 200, 50))
    page = "/serving?statistic=nonsense"
    assert "statistic" in s.page_text(client.get(f"{page}&format=svg"), 400)
    downloaded(client, download_links(client.get(page).content.decode())[0])


def test_names_stay_text_and_inside_the_picture(client, operation):
    name = '</text><script>&amp; "x" ]]> \x0b\uffff ' + "long" * 60
    with writing():
        Source.objects.update(attribution=name, license="MIT")
        operation.implementations.update(name=name)
    svg = downloaded(client, f"{operation.get_absolute_url()}?format=svg&hardware=B200")
    assert words(svg).count('</text><script>&amp; "x" ]]>') == 2
    assert "(MIT)" in words(svg)
    assert max(len(text.text) for text in svg.iter(f"{SVG}text")) < 130


def test_a_withdrawn_run_leaves_the_file(client, operation):
    runs = s.publish(norm("secret", 50_000, 2000), norm("secret", 200_000, 8000))
    address = f"{operation.get_absolute_url()}?format=svg&hardware=B200"
    assert "secret" in words(downloaded(client, address))
    withdrawn = operation.runs.filter(id__in=[run.id for run in runs])
    corrections.withdraw(withdrawn, actor="curator", reason="Not theirs.")
    assert b"secret" not in client.get(address).content


def test_the_files_colours_are_the_sites():
    def colours(path):
        return set(re.findall(r"#[0-9a-f]{3,6}\b", (settings.ASSETS_DIR / path).read_text()))

    assert colours("templates/components/chart.svg") <= colours("static/site.css")
