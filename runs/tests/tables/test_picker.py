"""The role picker, on /submit and in admin's preview."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from runs.admin.base import page_of
from runs.models import Import, Run
from runs.tests.admin import curating
from runs.tests.tables.reading import EXPECTED, EXPECTED_READINGS, READINGS, WHERE_AND_WHEN

TABLE = b"op,Stage,Tier,n,Elapsed (us)\ngemm,<b>alpha,x,8,15\ngemm,beta,y,8,5\n"
FACT_FIELDS = {f"fact_{name}": value for name, value in WHERE_AND_WHEN.items()}


@pytest.mark.django_db
@pytest.mark.parametrize("case", EXPECTED + EXPECTED_READINGS, ids=lambda case: case["file"])
def test_a_sample_is_checked_on_the_web_and_no_message_names_a_flag(client, case):
    file = SimpleUploadedFile(case["file"], case["path"].read_bytes())
    response = client.post("/submit", {"file": file, **WHERE_AND_WHEN, **case["facts"]})
    assert not re.search("--(fact|column|reading|save-reading|accept)", response.text)
    if (check := response.context["check"]).errors:
        assert case["must"] not in ("read", "accept")
    else:
        assert check.forecast["totalRuns"] == case["passed"] + case["failed"]
        assert b'<select name="table-0-column"' in response.content


@pytest.mark.django_db
def test_a_curator_answers_a_question_and_a_changed_role_is_previewed_first(admin_client):
    batch = curating.previewed(admin_client, ("stages.csv", TABLE))
    page = admin_client.get(page_of(batch)).content.decode()
    assert "in the picker above the column" in page
    assert "the field “GPU”" in page
    assert ("--column" in page, "--fact" in page, "<b>alpha" in page) == (False, False, False)
    picked = {"table-0": '["stages.csv", "table"]'}
    picked["table-0-column"] = ["", "Stage=implementation", "Tier=ignore"]
    answers = picked | FACT_FIELDS
    curating.decide(admin_client, batch, "publish", **answers)
    assert batch.state == Import.State.PREVIEW
    curating.decide(admin_client, batch, "publish", **answers)
    assert batch.options["reading"]["table"][0]["columns"]["Stage"] == "implementation"
    assert Run.objects.get(standing__rank=1).implementation.name == "beta"


@pytest.mark.django_db
def test_a_preview_of_an_earlier_release_is_shown_again_before_its_table_is_published(admin_client):
    batch = curating.previewed(
        admin_client, ("a.csv", b"op,impl,gpu,date,ms\nmm,a,B200,2026-03-01,1\n")
    )
    Import.objects.update(importer_version="0.1.0")
    curating.decide(admin_client, batch, "publish")
    assert (batch.state, Run.objects.count()) == (Import.State.PREVIEW, 0)
    curating.decide(admin_client, batch, "publish")
    assert (batch.state, Run.objects.count()) == (Import.State.PUBLISHED, 1)


def check(page, live_server, name, content):
    page.goto(f"{live_server.url}/submit")
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.get_by_label("Result files").set_input_files(file)
    page.get_by_label("GPU").fill("H100 SXM")
    page.get_by_label("Date measured").fill("2026-08-01")
    page.get_by_role("button", name="Check").click()


@pytest.mark.browser
@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_a_visitor_picks_a_role_and_sees_the_groups(new_context, live_server, scripts):
    page = new_context(java_script_enabled=scripts).new_page()
    check(page, live_server, "stages.csv", TABLE)
    expect(page.locator("#errors")).to_contain_text("may name what was timed")
    page.get_by_label("Role of Tier").select_option("Tier=ignore")
    for role, outcome in (("Implementation", "2 of 2"), ("Parameter", "stage=beta")):
        page.get_by_label("Role of Stage").select_option(f"Stage={role.lower()}")
        if not scripts:
            page.get_by_role("button", name="Check again").click()
        expect(page.locator("#forecast")).to_contain_text(outcome)
    if scripts:
        assert Axe().run(page, context="#checked").response["violations"] == []


@pytest.mark.browser
def test_a_visitor_sees_a_certain_reading_a_proposal_and_a_refusal(page, live_server):
    def check_reading(name):
        check(page, live_server, name, (READINGS / name).read_bytes())

    check_reading("flat-results.json")
    expect(page.locator("#outline li")).to_have_text(["mine 11.0 µs", "torch 19.0 µs"])
    expect(page.locator("#guesses")).to_have_count(0)
    check_reading("version-names-the-code.csv")
    expect(page.locator("#outline li").first).to_have_text("torch 27.0 µs")
    expect(page.locator("#guesses")).to_contain_text("“version”: implementation")
    check_reading("no-header.csv")
    expect(page.locator("#errors")).to_contain_text("missing its header")


SIZES = "|".join(f"dim{number}" for number in range(8))
SECTION = f"## {{}}\n\n|op|{SIZES}|Stage|ms|\n{'|-' * 11}|\n" + "".join(
    f"|mm|{'8|' * 8}{stage}|{time}|\n" for stage, time in (("alpha", 2), ("beta", 1))
)
README = "\n".join(map(SECTION.format, ["One", "Two", "Three"])).encode()


def assert_a_pick_keeps_the_place(page, work=lambda: None):
    """Changes a role far down and to the right, and goes on typing while the page answers."""
    unsent = page.get_by_label("Only benchmarks matching")
    picker = page.locator("#table-2-role-9")
    picker.focus()
    box = picker.bounding_box()
    assert (
        page.evaluate("scrollY") > 0 < page.locator("#table-2-rows").evaluate("e => e.scrollLeft")
    )
    picker.select_option("Stage=parameter")
    unsent.evaluate("field => field.value = 'm'")
    work()
    expect(page.locator("#outline")).to_contain_text("section=Three, stage=beta")
    expect(picker).to_be_focused()
    expect(picker).to_have_value("Stage=parameter")
    assert picker.bounding_box() == pytest.approx(box, abs=1)
    expect(unsent).to_have_value("m")
    expect(page.locator("#table-1-role-9")).to_have_value("")
    expect(page.locator("#outline")).not_to_contain_text("section=Two, stage")


@pytest.mark.browser
def test_each_table_has_its_own_roles_and_a_pick_keeps_the_visitors_place(page, live_server):
    check(page, live_server, "README.md", README)
    assert_a_pick_keeps_the_place(page)
    page.locator("#table-1-fact-gpu").fill("B200")
    page.locator("#table-1-fact-gpu").blur()
    page.locator("#table-0-skip").select_option("yes")
    expect(page.locator("#left-out")).to_contain_text("The table “One”")
    expect(page.locator("#outline")).to_contain_text("B200")
    expect(page.locator("#outline")).to_contain_text("section=Three, stage=beta")


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_a_curators_pick_keeps_their_place_and_publishing_accepts(page, live_server, admin_client):
    def work():
        expect(page.locator("#progress")).to_be_visible()
        curating.work()
        expect(page.locator("#progress")).to_have_count(0)

    batch = curating.previewed(admin_client, ("README.md", README))
    curating.decide(admin_client, batch, "preview", **FACT_FIELDS)
    session = admin_client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(live_server.url + page_of(batch))
    assert_a_pick_keeps_the_place(page, work)

    # The second of these comes while the worker has the first.
    page.locator("#table-0-skip").select_option("yes")
    expect(page.locator("#progress")).to_be_visible()
    page.locator("#table-1-skip").select_option("yes")
    curating.work()
    expect(page.locator("#left-out")).to_contain_text("The table “One”")
    work()
    expect(page.locator("#left-out")).to_contain_text("The table “Two”")

    page.get_by_role("button", name="Publish").click()
    expect(page.locator("#progress")).to_be_visible()
    curating.work()
    expect(page.get_by_text("The runs that it brought")).to_be_visible()
    assert Run.objects.count() == 2
