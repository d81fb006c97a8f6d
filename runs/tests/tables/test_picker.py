"""The role picker, on /submit and in admin's preview."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from runs.admin.base import page_of
from runs.models import Import, Run
from runs.tests.admin import curating
from runs.tests.tables.reading import EXPECTED, SAMPLES, WHERE_AND_WHEN

TABLE = b"op,Stage,n,Elapsed (us)\ngemm,<b>alpha,8,15\ngemm,beta,8,5\n"
FACT_FIELDS = {f"fact_{name}": value for name, value in WHERE_AND_WHEN.items()}


@pytest.mark.django_db
@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_a_sample_is_checked_on_the_web_and_no_message_names_a_flag(client, case):
    file = SimpleUploadedFile(case["file"], (SAMPLES / case["file"]).read_bytes())
    response = client.post("/submit", {"file": file, **WHERE_AND_WHEN, **case["facts"]})
    assert b"--fact" not in response.content
    if (check := response.context["check"]).errors:
        assert case["must"] != "read"
    else:
        assert check.forecast["totalRuns"] == case["passed"] + case["failed"]
        assert b'<select name="column"' in response.content


@pytest.mark.django_db
def test_a_curator_answers_a_question_and_a_changed_role_is_previewed_first(admin_client):
    batch = curating.previewed(admin_client, ("stages.csv", TABLE))
    page = admin_client.get(page_of(batch)).content.decode()
    assert "in the picker above the column" in page
    assert "the field “GPU”" in page
    assert ("--column" in page, "--fact" in page, "<b>alpha" in page) == (False, False, False)
    answers = {"column": ["", "Stage=implementation"], **FACT_FIELDS}
    curating.decide(admin_client, batch, "publish", **answers)
    assert batch.state == Import.State.PREVIEW
    curating.decide(admin_client, batch, "publish", **answers)
    assert batch.options["columns"] == {"Stage": "implementation"}
    assert Run.objects.get(standing__rank=1).implementation.name == "beta"


@pytest.mark.browser
@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_a_visitor_picks_a_role_and_sees_the_groups(new_context, live_server, scripts):
    page = new_context(java_script_enabled=scripts).new_page()
    page.goto(f"{live_server.url}/submit")
    file = {"name": "stages.csv", "mimeType": "text/csv", "buffer": TABLE}
    page.get_by_label("Result files").set_input_files(file)
    page.get_by_label("GPU").fill("H100 SXM")
    page.get_by_label("Date measured").fill("2026-08-01")
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#errors")).to_contain_text("may name what was timed")
    for role, outcome in (("Implementation", "2 of 2"), ("Parameter", "stage=beta")):
        page.get_by_label("Role of Stage").select_option(f"Stage={role.lower()}")
        if not scripts:
            page.get_by_role("button", name="Check again").click()
        expect(page.locator("#forecast")).to_contain_text(outcome)
    if scripts:
        assert Axe().run(page, context="#roles").response["violations"] == []


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_a_curators_pick_starts_a_new_preview(page, live_server, admin_client):
    batch = curating.previewed(admin_client, ("stages.csv", TABLE))
    session = admin_client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(live_server.url + page_of(batch))
    page.get_by_label("GPU").fill("H100 SXM")
    page.get_by_label("Observed at").fill("2026-08-01")
    page.get_by_label("Role of Stage").select_option("Stage=implementation")
    expect(page.locator("#progress")).to_be_visible()
    curating.work()
    expect(page.get_by_role("row", name="2 of 2")).to_contain_text("alpha")
    expect(page.get_by_label("Role of Stage")).to_have_value("Stage=implementation")
