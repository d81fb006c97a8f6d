import pytest
from playwright.sync_api import expect

from runs.tests import samples as s

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def open_marked(page, url):
    """The mark would not survive a full page load, so it proves that htmx swapped."""
    page.goto(url)
    assert page.evaluate("htmx.version").startswith("2.")
    page.evaluate("window.samePage = true")


def test_htmx_swaps_the_manifest_the_ranking_and_the_comparison(page, live_server):
    runs = s.publish(*(s.result(f"kernel-{n}", 1000 + 100 * n) for n in range(52)))
    open_marked(page, live_server.url + runs[1].get_absolute_url())
    page.get_by_text("Show the canonical manifest").click()
    expect(page.locator("#manifest-text")).to_contain_text("BenchmarkRun")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_text("Identity and digests").click()
    page.locator("[data-copy=digest]").click()
    assert page.evaluate("navigator.clipboard.readText()") == runs[1].digest
    assert page.evaluate("window.samePage")

    open_marked(page, live_server.url + runs[0].group.get_absolute_url())
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#results tbody tr")).to_have_count(2)
    page.get_by_label("Name", exact=True).fill("kernel-7")
    expect(page.locator("#results tbody tr")).to_have_count(1)
    assert "q=kernel-7" in page.url
    assert page.evaluate("window.samePage")

    open_marked(page, f"{live_server.url}/compare?run={runs[0].hex}&run={runs[1].hex}")
    page.get_by_label("Add a run").fill(runs[2].hex[:10])
    page.get_by_role("button", name="Add").click()
    page.wait_for_url(f"**run={runs[2].hex}")
    page.get_by_role("link", name="Remove kernel-0").click()
    expect(page.locator("#verdict")).to_contain_text("kernel-1 is 9.1% faster than kernel-2")
    assert page.url == f"{live_server.url}/compare?run={runs[1].hex}&run={runs[2].hex}"
    assert page.evaluate("window.samePage")


def test_a_reader_without_javascript_reaches_a_comparison(new_context, live_server):
    s.publish(s.result("quick", 1000), s.result("slow", 1500))
    page = new_context(java_script_enabled=False).new_page()
    page.goto(f"{live_server.url}/runs")
    page.get_by_role("link", name="2 of 2").click()
    page.get_by_label("Order").select_option("worst first")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#results tbody tr").first).to_contain_text("slow")
    for name in ("quick", "slow"):
        page.get_by_label(f"Compare {name}").check()
    page.get_by_role("button", name="Compare the ticked runs").click()
    expect(page.locator("#verdict")).to_contain_text("quick is 1.50× faster than slow")


@pytest.mark.parametrize("scripts", [True, False])
def test_ticks_survive_paging(new_context, live_server, scripts):
    runs = s.publish(*(s.result(f"kernel-{n}", 1000 + 100 * n) for n in range(52)))
    page = new_context(java_script_enabled=scripts).new_page()
    page.goto(live_server.url + runs[0].group.get_absolute_url())
    page.get_by_label("Compare kernel-0", exact=True).check()
    if scripts:
        page.get_by_role("link", name="Next").click()
    else:
        page.get_by_role("button", name="Go on, with my ticks").click()
    page.get_by_label("Compare kernel-51").check()
    page.get_by_role("button", name="Compare the ticked runs").click()
    expect(page.locator("#verdict")).to_contain_text("kernel-0 is 6.10× faster than kernel-51")


def test_two_quick_clicks_leave_the_address_and_the_page_agreeing(page, live_server):
    runs = s.publish(*(s.result(f"kernel-{n}", 1000 + 100 * n) for n in range(3)))
    open_marked(page, f"{live_server.url}/compare?" + "&".join(f"run={r.hex}" for r in runs))
    waiting = []
    page.route("**/compare?*", lambda route: waiting.append(route))
    for name in ("kernel-0", "kernel-1"):
        with page.expect_request("**/compare?*"):
            page.get_by_role("link", name=f"Remove {name}").press("Enter")
    page.wait_for_timeout(100)
    for route in reversed(waiting):
        route.continue_()
    expect(page.locator("#verdict")).to_contain_text("kernel-0 is 20.0% faster than kernel-2")
    expect(page.locator("#results")).to_be_focused()
    assert page.url == f"{live_server.url}/compare?run={runs[0].hex}&run={runs[2].hex}"


def test_labels_and_titles_follow_what_the_reader_does(page, live_server):
    (run,) = s.publish(s.result())
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{live_server.url}{run.get_absolute_url()}/cite")
    page.get_by_role("button", name="Copy the BibTeX").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    expect(page.get_by_role("button", name="Copy the BibTeX")).to_be_visible()
    open_marked(page, f"{live_server.url}/search?q=gemm")
    page.get_by_role("searchbox").fill("scale <rows>")
    expect(page).to_have_title("scale <rows> · Search · KernelIndex")
