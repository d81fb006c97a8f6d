import csv
import re

import pytest
from playwright.sync_api import expect

from runs.models import Run, Standing
from runs.tests.admin.curating import PASSWORD
from runs.tests.admin.pausing import resume, worker

pytestmark = [pytest.mark.browser, pytest.mark.corpus, pytest.mark.django_db(transaction=True)]
SLOW = {"timeout": 180_000}


def ranks():
    return dict(Standing.objects.values_list("run__manifest_id", "rank"))


def correct(page, label, reason):
    page.get_by_role("button", name=label).click(**SLOW)
    page.get_by_label("Reason").fill(reason)
    page.get_by_role("button", name=label).click(**SLOW)


def test_the_real_catalog_is_published_retracted_and_reinstated(page, live_server, curator, corpus):
    with (corpus / "catalog" / "expected.csv").open() as table:
        expected = {row["digest"]: int(row["rank"]) for row in csv.DictReader(table) if row["rank"]}
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.goto(f"{live_server.url}/admin/")
    page.get_by_label("Username").fill("curator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="New import").click()
    page.get_by_label("Files").set_input_files(corpus / "catalog" / "catalog.jsonl.zst")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#progress")).to_contain_text("Waiting for a worker")

    with worker(pausing_at="runs.actions.publish.applying.audit") as process:
        expect(page.locator("#counts")).to_contain_text(re.compile(r"Runs\s*7,857\s*0"), **SLOW)
        assert not Run.objects.exists()
        page.get_by_role("button", name="Publish").click()
        page.wait_for_function("() => window.htmx")
        page.evaluate("window.notReloaded = true")
        expect(page.locator("#progress")).to_contain_text("Publishing: 99%", **SLOW)
        assert page.evaluate("window.notReloaded")
        resume(process)
        expect(page.get_by_text("Published by curator")).to_be_visible(**SLOW)
    assert (Run.objects.count(), ranks()) == (7857, expected)

    correct(page, "Retract its runs", "Loaded by mistake")
    expect(page.locator(".messagelist")).to_contain_text("Runs retracted: 8,579", **SLOW)
    assert ranks() == {}
    correct(page, "Reinstate its runs", "No mistake after all")
    expect(page.locator(".messagelist")).to_contain_text("Runs reinstated: 8,579", **SLOW)
    assert ranks() == expected
    assert faults == []
