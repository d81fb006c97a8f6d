import csv
import html
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from runs.tests.samples import page_text


def test_the_answer_comes_first(site, client):
    response = client.get("/search", {"q": "rmsnorm 512 rows=8 B200"})
    text = page_text(response)
    assert text.index("Best known result") < text.index("Operations, best match first")
    assert "MIT OR GPL-3.0-only" in text
    assert "/api/v1/search?q=rmsnorm" in response["Link"]
    assert not response.cookies


def test_nearest_cases_are_not_called_the_best(site, client):
    text = page_text(client.get("/search", {"q": "rmsnorm hidden 3000"}))
    assert "hidden_size: 2048you asked for 3000" in text
    assert "Best known" not in text


def test_the_answer_as_a_table(site, client):
    def exported(question):
        headers = {"HX-Request": "true", "HX-Target": "results"}
        body = client.get("/search", {"q": question}, headers=headers).content.decode()
        links = re.findall(r'href="([^"]*format=(?:csv|md))"', body)
        sheet, markdown = (client.get(html.unescape(link)).content.decode() for link in links)
        return list(csv.DictReader(sheet.splitlines())), markdown

    (row,), markdown = exported("rmsnorm 512 rows=8 B200")
    assert (row["match"], row["value"], row["open_value"]) == ("exact", "1000", "3000")
    assert row["open_url"].endswith(site["open"].get_absolute_url())
    assert "| exact |  | RMSNorm h512 |" in markdown
    row = exported("rmsnorm hidden 3000")[0][0]
    assert (row["match"], row["open_url"]) == ("nearest", "")
    assert row["differences"] == "hidden_size: 2048 (asked for 3000)"
    assert client.get("/search?q=zebra&format=csv").content.count(b"\n") == 1
    assert client.get("/search?q=rmsnorm&format=xls").status_code == 400
    assert client.get("/search", {"q": "a" * 999, "format": "csv"}).status_code == 400


def test_a_question_stays_text(site, client):
    for target in ("", "results", "suggestions"):
        headers = {"HX-Request": "true", "HX-Target": target} if target else {}
        question = {"q": '"><marquee>zebra gpu:<marquee>'}
        body = client.get("/search", question, headers=headers).content.decode()
        assert "&lt;marquee&gt;" in body
        assert "<marquee>" not in body
        assert ("<html" in body) == (not target)


def test_an_empty_page_offers_examples(site, client):
    assert "RMSNorm h512 on" in page_text(client.get("/search"))
    assert "Nothing in the index matches" in page_text(client.get("/search", {"q": "zebra"}))


@pytest.mark.browser
def test_searching_as_you_type(site, live_server, page):
    page.goto(f"{live_server.url}/runs")
    page.keyboard.press("/")
    page.keyboard.type("rmsnorm 2048")
    expect(page.locator("#suggestions a").first).to_contain_text("Best result: RMSNorm h2048")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#suggestions a").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#suggestions")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("RMSNorm h2048")

    page.get_by_role("searchbox").fill("rmsnorm 512 H100")
    expect(page.locator(".answer")).to_contain_text("NVIDIA H100 PCIe")
    assert "H100" in page.url
    findings = Axe().run(page).response["violations"]
    assert [each["id"] for each in findings if each["impact"] in ("serious", "critical")] == []
    page.get_by_label("Remove H100").click()
    expect(page.get_by_role("searchbox")).to_have_value("rmsnorm 512")


FAILURES = {
    "crash": {"status": 500, "body": "<!doctype html><h1>Broken</h1>"},
    "proxy's limit": {"status": 429, "body": "<html><h1>Broken</h1></html>"},
    "busy": {"status": 503, "json": {"detail": "Broken"}},
    "missing": {"status": 404, "body": "Broken"},
    "sign-in": {"status": 302, "headers": {"Location": "/admin/login/"}},
    "network": None,
}


@pytest.mark.browser
@pytest.mark.parametrize("width", [1280, 360])
def test_a_failed_suggestion_leaves_the_header_as_it_was(site, live_server, page, width):
    def fail_with(failure):
        page.route("**/search?*", lambda r: r.fulfill(**failure) if failure else r.abort())

    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{live_server.url}/runs")
    box, suggestions = page.get_by_role("searchbox"), page.locator("#suggestions")
    parts = (page.locator("header.site"), box)
    before = [part.bounding_box() for part in parts]
    for name, failure in FAILURES.items():
        box.fill("rmsnorm")
        expect(suggestions).to_contain_text("All results")
        fail_with(failure)
        box.fill("rmsnorm 2048")
        expect(suggestions).to_have_text("Suggestions are not available. Press Enter to search.")
        assert [part.bounding_box() for part in parts] == before, name
        page.unroute_all()
    box.press("Enter")
    expect(page.locator(".answer")).to_contain_text("RMSNorm h2048")

    fail_with(FAILURES["sign-in"])
    box.fill("rmsnorm 512")
    expect(page.get_by_role("alert")).to_contain_text("That request failed")
    expect(page.locator(".answer")).to_contain_text("RMSNorm h2048")
    page.unroute_all()
    box.fill("a" * 999)
    expect(page.locator("#results")).to_contain_text("A search may have at most")
