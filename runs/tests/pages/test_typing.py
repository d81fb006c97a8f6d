"""No form loses what is typed or chosen while it waits for the server."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from attestations.models import Attestation
from attestations.tests.visitors import NOTE
from runs.serving.tests import samples as serving
from runs.tests import samples as s
from runs.tests.admin.curating import act

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


@contextmanager
def slow_server(page):
    """Holds back the answers to what the block sends, and ends once the last one is shown."""
    held = []
    page.route("**/*", lambda route: held.append(route))
    page.evaluate("""() => {
        window.settled = false;
        document.addEventListener("htmx:afterSettle", () => (window.settled = true));
    }""")
    yield
    while not held:
        page.wait_for_timeout(20)
    for route in held:
        route.continue_()
    page.unroute("**/*")
    page.wait_for_function("() => window.settled")


def test_the_serving_form_keeps_typing_focus_and_caret(page, live_server):
    small = serving.served("small", 100, 50, topology=serving.topology(count=1))
    serving.publish(small, serving.served("large", 900, 3000), serving.served("quick", 500, 900))
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(f"{live_server.url}/serving")
    ttft, rows = page.get_by_label("Max time to first token"), page.locator("#results tbody tr")
    with slow_server(page):
        page.get_by_label("Number of accelerators", exact=False).first.select_option("8")
        ttft.press_sequentially("200")
        ttft.press("Home")
    expect(rows).to_have_count(1)
    page.keyboard.type("1")
    expect(ttft).to_have_value("1200")
    ttft.press("Enter")
    expect(rows).to_contain_text("quick")
    assert "accelerator_count=8&ttft=1200" in page.url

    with slow_server(page):
        page.get_by_label("Number of accelerators").first.select_option("")
        page.get_by_label("Rank by").select_option("ttft_ms.p99")
        ttft.fill("")
        ttft.press_sequentially("60")
    expect(page.get_by_label("Rank by")).to_have_value("ttft_ms.p99")
    expect(rows.first).to_contain_text("small")
    # Leaving the field applies it, although it was typed into the one that has been replaced.
    ttft.press("Tab")
    expect(rows).to_have_count(1)
    assert faults == []


def test_a_comparison_keeps_a_half_typed_run_and_clears_an_added_one(page, live_server):
    runs = s.publish(*(s.result(f"kernel-{n}", 1000 + 100 * n) for n in range(3)))
    page.goto(f"{live_server.url}/compare?run={runs[0].hex}&run={runs[1].hex}")
    add = page.get_by_label("Add a run")
    with slow_server(page):
        page.get_by_role("link", name="Remove kernel-0").click()
        add.press_sequentially(runs[2].hex[:10])
    expect(add).to_have_value(runs[2].hex[:10])
    add.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("kernel-2")
    expect(add).to_have_value("")


def test_a_ranking_keeps_ticks_made_while_it_is_filtered(page, live_server):
    runs = s.publish(*(s.result(f"kernel-{n}", 1000 + 100 * n) for n in range(3)))
    page.goto(live_server.url + runs[0].group.get_absolute_url())
    page.get_by_label("Compare kernel-0").check()
    with slow_server(page):
        with page.expect_request("**/groups/*"):
            page.get_by_label("Order").select_option("worst first")
        page.get_by_label("Compare kernel-0").uncheck()
        page.get_by_label("Compare kernel-1").check()
    expect(page.locator("#results tbody tr").first).to_contain_text("kernel-2")
    expect(page.get_by_label("Compare kernel-0")).not_to_be_checked()
    expect(page.get_by_label("Compare kernel-1")).to_be_checked()


def test_a_note_that_is_sent_back_keeps_what_was_added_since(page, live_server):
    [run] = s.publish(s.result())
    page.goto(live_server.url + run.get_absolute_url())
    page.get_by_role("link", name="Add a reproduction or note").click()
    page.get_by_label("Reproduced").check()
    page.get_by_label("Your time").fill("11.5")
    page.get_by_label("Your name").fill("visitor")
    note = page.get_by_label("Note", exact=True)
    note.fill("Clocks")
    with slow_server(page):
        page.get_by_role("button", name="Send the note").click()
        note.fill("Clocks were locked.")
    expect(page.get_by_text("Is 11.5 in ns")).to_be_visible()
    expect(note).to_have_value("Clocks were locked.")


def test_a_published_note_leaves_a_half_written_report(page, live_server, admin_client):
    [run] = s.publish(s.result())
    admin_client.post(f"{run.get_absolute_url()}/attest", NOTE)
    act(admin_client, "approve", [Attestation.objects.get()], reason="Fine.")
    session = admin_client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(live_server.url + run.get_absolute_url())
    page.get_by_role("link", name="Report an issue with this run").click()
    page.get_by_label("Details").fill("It returns")
    page.get_by_role("link", name="Add a reproduction or note").click()
    page.get_by_label("Reproduced").check()
    page.get_by_label("Note", exact=True).fill("Same here.")
    page.get_by_role("button", name="Send the note").click()
    expect(page.locator(".note")).to_have_count(2)
    expect(page.get_by_label("Details")).to_have_value("It returns")
