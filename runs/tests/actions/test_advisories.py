from datetime import date
from xml.etree import ElementTree

import pytest
from django.core.exceptions import ValidationError

from runs.actions import trust
from runs.models import Advisory, Record
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def advise(**scope):
    advisory = Advisory(
        title="Zeros <b>pass</b>",
        description="All-zero\x0b output passes.",
        evidence_url="https://example.org/1",
        **scope,
    )
    trust.save_advisory(advisory, actor="curator")
    return advisory


def test_present_and_future_runs_are_exposed_and_keep_their_rank(client):
    old, fixed = s.publish(s.result("a"), s.result("a", method=s.protocol("2")))
    advisory = advise(harness="Sample-Bench", harness_version="v1")
    (later,) = s.publish(s.result("b", 7000))
    assert [s.fresh(run).exposed for run in (old, fixed, later)] == [True, False, True]
    assert s.fresh(old).rank == 1
    text = s.page_text(client.get(later.get_absolute_url()))
    assert "Exposed: Zeros <b>pass</b>. That does not mean that this run cheated." in text
    assert client.get(advisory.get_absolute_url()).context["page"].rows == [later, old]
    assert "Zeros" in s.page_text(client.get("/advisories"))
    feed = ElementTree.fromstring(client.get("/advisories.atom").content)
    assert feed.findtext("{*}entry/{*}title") == advisory.title
    trust.withdraw_advisories(Advisory.objects.all(), actor="curator", reason="Mistaken")
    assert not s.fresh(old).exposed


def test_scope_by_operation_and_dates_and_editing_it():
    runs = s.publish(s.result(day=1), s.result(day=2), s.result(day=2, op=s.operation("other")))
    advisory = advise(
        operation=runs[0].operation, observed_from=date(2026, 3, 2), observed_until=date(2026, 3, 2)
    )
    assert [s.fresh(run).exposed for run in runs] == [False, True, False]
    advisory.observed_from, advisory.observed_until = None, date(2026, 3, 1)
    trust.save_advisory(advisory, actor="curator")
    assert [s.fresh(run).exposed for run in runs] == [True, False, False]


def test_an_advisory_needs_a_scope():
    with pytest.raises(ValidationError):
        advise()


def test_a_wider_noise_band_unmakes_a_record_but_not_a_rank():
    _, run = s.publish(s.result("a", 1040), s.result("b", 1000, day=2))
    assert Record.objects.count() == 1
    trust.set_noise_band(run.group.protocol, 0.05, actor="curator", reason="Shared machines")
    assert (Record.objects.count(), s.fresh(run).rank) == (0, 1)
