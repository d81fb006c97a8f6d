import re

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.admin import paging
from runs.admin.base import list_of, page_of
from runs.models import AuditEvent, Environment, Manifest, Run, Workload
from runs.tests import samples
from runs.tests.admin.curating import staff

pytestmark = pytest.mark.django_db
MODELS = [model for model in admin.site._registry if model._meta.app_label == "runs"]


def publish_some(start, count):
    ops = {n: samples.operation(f"op_{n}") for n in range(start, start + count)}
    return samples.publish(
        *(samples.result(f"old{n}", 9000, op=op, day=1 + n % 2) for n, op in ops.items()),
        *(samples.result(f"new{n}", 4000, op=op, day=3) for n, op in ops.items()),
    )


def queries(client, url):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(url).status_code == 200, url
    return [query["sql"] for query in captured]


def walk(client, url):
    """The rows of each page, following the links."""
    pages, base = [], url.partition("?")[0]
    while url:
        listing = client.get(url).context["cl"]
        pages.append(listing.result_list)
        url = listing.next_url and base + listing.next_url
    return pages


def test_no_list_counts_or_queries_once_a_row(admin_client):
    publish_some(0, 1)
    admin_client.get("/admin/")
    few = {model: len(queries(admin_client, list_of(model))) for model in MODELS}
    publish_some(1, 3)
    for model in MODELS:
        many = queries(admin_client, list_of(model))
        assert len(many) == few[model], model
        assert not [sql for sql in many if re.search(r"COUNT\(|OFFSET", sql)], model


def test_every_model_can_be_searched_filtered_and_opened(admin_client):
    publish_some(0, 2)
    for model in MODELS:
        url = list_of(model)
        page = admin_client.get(url, {"q": 'op_1 "50%'})
        assert page.context["cl"].search_fields, model
        listing = admin_client.get(url).context["cl"]
        for spec in listing.filter_specs:
            queries(admin_client, url + list(spec.choices(listing))[-1]["query_string"])
        if row := model.objects.first():
            queries(admin_client, page_of(row))


def test_evidence_is_read_only_even_for_a_superuser(admin_client):
    publish_some(0, 1)
    for model in (Run, Manifest, Workload, Environment, AuditEvent):
        page = page_of(model.objects.first())
        for url in (page, page.replace("change", "delete"), f"{list_of(model)}add/"):
            assert admin_client.post(url, {"post": "yes"}).status_code == 403


def test_staff_without_permission_see_nothing():
    assert staff("stranger").get(list_of(Run)).status_code == 403


def test_pages_hold_every_row_once_despite_equal_dates(curator, monkeypatch):
    publish_some(0, 4)
    for model in (Run, Manifest):
        model_admin = admin.site.get_model_admin(model)
        monkeypatch.setattr(model_admin, "list_per_page", 3)
        rows = [row for page in walk(curator, list_of(model)) for row in page]
        assert rows == list(model.objects.order_by(*model_admin.ordering))


def test_a_text_search_goes_a_window_at_a_time_and_misses_nothing(curator, monkeypatch):
    monkeypatch.setattr(paging, "WINDOW", 4)
    AuditEvent.objects.bulk_create(
        AuditEvent(actor="a", action="b", subject=n, reason="needle" if n in (0, 5, 6) else "hay")
        for n in range(10)
    )
    url = list_of(AuditEvent, q="needle")
    assert [[e.subject for e in page] for page in walk(curator, url)] == [["6"], ["5"], ["0"]]
    assert "Keep looking" in curator.get(url).text


def test_a_digest_is_found_wherever_it_lies(curator, monkeypatch):
    monkeypatch.setattr(paging, "WINDOW", 1)
    oldest = publish_some(0, 2)[0]
    for term in (oldest.hex[:8], oldest.digest, f"https://example.org/runs/{oldest.hex}"):
        assert walk(curator, list_of(Run, q=term)) == [[oldest]]
    assert walk(curator, list_of(Manifest, q=oldest.hex[:10])) == [[oldest.manifest]]


@pytest.mark.parametrize("cursor", ["x", "0", "9" * 30])
def test_a_bad_cursor_returns_to_the_start(curator, cursor):
    assert curator.get(list_of(Run, after=cursor)).status_code == 302
