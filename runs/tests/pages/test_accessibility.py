import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from playwright.sync_api import expect

from runs.admin.base import list_of, page_of
from runs.models import BoardRow, Flag, Import, Run
from runs.snapshots.actions import freeze
from runs.snapshots.freezable import table_at
from runs.tests import samples as s
from runs.tests.admin.curating import NEW_IMPORT, bundle_bytes, previewed
from runs.tests.pages.test_implementation import revision

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]
# Reduced in the browser, because handing over axe's whole report takes longer than making it.
SERIOUS_FINDINGS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .map((found) => `${found.id}: ${found.nodes[0].html}`)"""
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, summary")]
    .filter((each) => each.checkVisibility() && !each.closest("svg, .skip"))
    .filter((each) => each.getBoundingClientRect().height < 24)
    .map((each) => `too small to tap: ${each.outerHTML}`).slice(0, 3)"""


def every_page_type():
    old, new, rival, *_ = s.publish(
        revision("1", "x = 1\n", 3000),
        revision("2", "x = 2\n", 2000),
        s.result("rival", 1000, day=2, interval=(900, 1100)),
        s.result("rival", 5000, workload=s.case(64)),
        s.result("broken", None, status="runtime_error"),
    )
    old.operation.tags.create(tag="model:acme-7b")
    code, run = new.implementation, new.get_absolute_url()
    rows = (new, new.group, new.operation, code, new.project, new.hardware, new.source)
    return [
        *(row.get_absolute_url() for row in rows),
        *("/", "/runs", "/operations", "/projects", "/gpus", "/models", "/sources", "/records"),
        *("/models/acme-7b", "/search?q=scale+rows", "/methodology", "/advisories", "/submit"),
        *(f"{run}/{part}" for part in ("manifest", "cite", "attest", "report")),
        *("/account/sign-in", "/account/sign-up", "/nothing"),
        f"/artifacts/{code.source_digest[7:]}",
        f"{code.get_absolute_url()}/diff?from={old.implementation.hex}&to={code.hex}",
        *("/suites", "/suites/local", BoardRow.objects.latest("id").get_absolute_url()),
        freeze(table_at("/suites/local"), account=None).get_absolute_url(),
        f"/compare?run={new.hex}&run={rival.hex}",
        f"/compare/implementations?a={code.slug}&b={rival.implementation.slug}",
    ]


def findings_on(page, site, paths, *, phone=True):
    findings = []
    page.add_init_script(Axe().axe_script)
    page.set_viewport_size({"width": 360 if phone else 1280, "height": 800})
    for number, path in enumerate(paths):
        # The two schemes differ only in colours that all pages share, so pages take turns.
        page.emulate_media(color_scheme="dark" if number % 2 else "light")
        assert page.goto(site + path).status == (404 if path == "/nothing" else 200), path
        page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        if phone and page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            findings.append((path, "wider than the screen"))
        if phone:
            findings += [(path, finding) for finding in page.evaluate(SMALL_TARGETS)]
        findings += [(path, finding) for finding in page.evaluate(SERIOUS_FINDINGS)]
    return findings


def sign_in(page, site, client):
    page.context.add_cookies(
        [{"name": "sessionid", "value": client.session.session_key, "url": site}]
    )


@pytest.mark.slow
def test_every_page_type_passes_axe_and_fits_a_phone(page, live_server):
    assert findings_on(page, live_server.url, every_page_type()) == []


@pytest.mark.slow
def test_signed_in_pages_and_our_admin_pages_pass_axe(page, live_server, admin_client):
    (run,) = s.publish(s.result("fake", 1))
    table = b"kernel,rows,time_us\na,8,5\nb,8,6\n"
    waiting = [
        previewed(admin_client, ("new.json", bundle_bytes(s.result("new")))),
        previewed(admin_client, ("softmax.csv", table)),
    ]
    sign_in(page, live_server.url, admin_client)
    own = ["/account", *(f"/account/{part}" for part in ("email", "password", "delete"))]
    own += [f"{run.project.get_absolute_url()}/settings", "/submit"]
    assert findings_on(page, live_server.url, own) == []
    admin = ["/admin/", NEW_IMPORT, "/admin/runs/advisory/add/"]
    admin += [list_of(model) for model in (Run, Import, Flag)]
    admin += [page_of(row) for row in (run, run.operation, run.batch, *waiting)]
    assert findings_on(page, live_server.url, admin, phone=False) == []


@pytest.mark.parametrize("scripts", [True, False])
def test_the_picker_and_the_charts_points_work(new_context, live_server, scripts):
    _, large = s.publish(*(s.result(ns=rows * 1000, workload=s.case(rows)) for rows in (1, 64)))
    page = new_context(java_script_enabled=scripts).new_page()
    page.goto(f"{live_server.url}/operations/scale-rows")
    page.get_by_label("Workload").select_option("rows=64")
    if not scripts:
        page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("table", name="Leaders").locator("tbody tr")).to_have_count(2)
    page.locator("#chart .chart a path").last.click()
    page.wait_for_url(f"**{large.get_absolute_url()}")


def test_a_long_figure_ends_before_its_bar(page, live_server, tmp_path):
    table = tmp_path / "rates.csv"
    table.write_text("operation,implementation,M,TFLOP/s\ngemm,fast,64,1500\ngemm,slow,64,95\n")
    facts = ["gpu=B200", "observed_at=2026-03-01"]
    call_command("ingest", table, accept=True, fact=facts)
    page.goto(live_server.url + Run.objects.get(value=1500).get_absolute_url())
    unit = page.locator(".neighbours .current .unit").bounding_box()
    own, other = (bar.bounding_box() for bar in page.locator(".neighbours .bar").all())
    assert unit["x"] + unit["width"] < own["x"] == other["x"]
