import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from attestations.models import Attestation
from attestations.tests.visitors import PASSWORD
from runs.tests import samples
from runs.tests.admin.curating import bundle_bytes

pytestmark = pytest.mark.browser


def decide(page, site, queue, item, button, reason):
    page.goto(f"{site}/admin/")
    page.get_by_role("link", name=queue).click()
    page.locator("#result_list").get_by_role("link", name=item).first.click()
    page.get_by_role("button", name=button).click()
    page.get_by_label("Reason").fill(reason)
    page.get_by_role("button", name=button).click()


def assert_accessible(page, part="main"):
    violations = Axe().run(page, context=part).response["violations"]
    assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []


@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_from_a_note_to_the_page_and_from_a_report_to_a_new_leader(
    new_context, live_server, ranked, curator, scripts
):
    site, (leader, second) = live_server.url, ranked
    visitor, admin = (new_context(java_script_enabled=scripts).new_page() for _ in range(2))
    address = site + leader.get_absolute_url()
    session = {"name": "sessionid", "value": curator.cookies["sessionid"].value, "url": site}
    admin.context.add_cookies([session])

    visitor.goto(address)
    assert visitor.context.cookies() == []
    visitor.get_by_role("link", name="Add a reproduction or note").click()
    visitor.get_by_label("Reproduced").check()
    assert visitor.url == (address if scripts else f"{address}/attest")
    visitor.get_by_label("Your time").fill("11.5")
    visitor.get_by_label("Measured on which device").fill("B200")
    visitor.get_by_label("Note", exact=True).fill("Clocks\nwere locked.")
    visitor.get_by_label("Your name").fill("visitor")
    visitor.get_by_role("button", name="Send the note").click()
    expect(visitor.get_by_text("Is 11.5 in ns")).to_be_visible()
    visitor.get_by_label("Your time").fill("11.5 µs")
    visitor.get_by_role("button", name="Send the note").dblclick()
    expect(visitor.get_by_text("Your note waits for a curator")).to_be_visible()
    visitor.reload()
    assert Attestation.objects.get().body == "Clocks\nwere locked."

    decide(admin, site, "Pending notes", "Note ", "Approve", "Fine.")
    visitor.goto(address)
    expect(visitor.locator("#community")).to_contain_text("2.00× slower than the listed 5.75 µs")

    visitor.get_by_role("link", name="Report an issue with this run").click()
    visitor.get_by_label("Reward hack").check()
    visitor.get_by_label("Details").fill("It returns zeros.")
    if scripts:
        assert_accessible(visitor, "#community")
    visitor.get_by_role("button", name="Send the report").click()
    private_link = visitor.locator("#private-link").inner_text()

    decide(admin, site, "Open reports", "Report ", "Retract the run", "It skips the work.")
    visitor.goto(private_link)
    expect(visitor.locator("main")).to_contain_text("It skips the work.")
    visitor.goto(address)
    expect(visitor.locator(".notice.bad")).to_contain_text("Retracted")
    visitor.goto(site + second.group.get_absolute_url())
    expect(visitor.locator("#results tbody tr").first).to_contain_text("steady")


def test_sign_up_check_and_send_without_choosing_the_file_twice(page, live_server, ranked):
    page.goto(f"{live_server.url}/account/sign-up?next=/submit")
    page.get_by_label("Username").fill("member")
    for field in ("#id_password1", "#id_password2"):
        page.fill(field, PASSWORD)
    page.get_by_role("button", name="Make the account").click()
    content = bundle_bytes(samples.result("mine", 6000))
    file = {"name": "mine.json", "mimeType": "application/json", "buffer": content}
    page.get_by_label("Result files").set_input_files(file)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator("#forecast")).to_contain_text("rank 2 of 3")
    assert_accessible(page)
    page.get_by_role("button", name="Send to the curators").click()
    expect(page.locator("main")).to_contain_text("Waiting for a curator")
    page.get_by_role("link", name="All my submissions").click()
    expect(page.locator("#submissions")).to_contain_text("pending")
    assert_accessible(page)
