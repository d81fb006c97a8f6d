import pytest

from runs.admin.base import list_of, page_of
from runs.models import AuditEvent, Run
from runs.tests import samples
from runs.tests.admin.curating import act, staff

pytestmark = pytest.mark.django_db


@pytest.fixture
def trio():
    return samples.publish(*(samples.result(f"kernel{n}", 1000 * n) for n in (1, 2, 3)))


def ranks():
    return [run.rank for run in Run.objects.order_by("value")]


def buttons(client, row):
    return [name for name, _ in client.get(page_of(row)).context["buttons"]]


def test_a_correction_first_asks_for_a_reason(curator, trio):
    asked = curator.post(list_of(Run), {"action": "retract", "_selected_action": trio[0].id})
    assert str(trio[0]) in asked.text
    assert not asked.context["form"].errors
    assert "required" in act(curator, "retract", trio[:1], reason="  ").text
    assert ranks() == [1, 2, 3]


def test_a_selection_is_retracted_and_reinstated(curator, trio):
    assert "Runs retracted: 2." in act(curator, "retract", trio[:2], reason="<b>Cached</b>").text
    assert ranks() == [None, None, 1]
    assert "Nothing needed changing" in act(curator, "retract", trio[:2], reason="Again").text
    assert "retracted by curator. &lt;b&gt;Cached" in curator.get(page_of(trio[0])).text
    assert "reinstate" in buttons(curator, trio[0])
    assert "reinstate" not in buttons(curator, trio[2])
    listed = curator.get(list_of(Run, correction="retracted")).context["cl"].result_list
    assert set(listed) == set(trio[:2])
    page = act(curator, "reinstate", trio[:1], reason="It was sound", from_page="1")
    assert (ranks(), page.redirect_chain[-1][0]) == ([1, None, 2], page_of(trio[0]))


def test_a_run_is_superseded_by_the_address_of_another(curator, trio):
    first, second, _ = trio
    assert "one run at a time" in act(curator, "supersede", trio, by=second.hex, reason="x").text
    assert "No run matches" in act(curator, "supersede", [first], by="nothing", reason="x").text
    assert "by itself" in act(curator, "supersede", [first], by=first.hex[:8], reason="x").text
    act(curator, "supersede", [first], by=second.get_absolute_url(), reason="Wrong clock")
    assert (samples.fresh(first).superseded_by, ranks()) == (second, [None, 1, 2])
    assert curator.get(list_of(Run, correction="superseded")).context["cl"].result_list == [first]
    act(curator, "undo_supersession", [first], reason="The clock was right")
    assert ranks() == [1, 2, 3]


def test_a_withdrawn_run_is_gone_for_the_public_but_not_for_curators(curator, client, trio):
    act(curator, "withdraw", trio[:1], reason="Personal data")
    assert client.get(trio[0].get_absolute_url()).status_code == 410
    assert curator.get(list_of(Run, q=trio[0].hex)).context["cl"].result_list == trio[:1]
    act(curator, "undo_withdrawal", trio[:1], reason="Consent given")
    assert client.get(trio[0].get_absolute_url()).status_code == 200


def test_an_import_is_retracted_and_reinstated_as_a_whole(curator, trio):
    samples.publish(samples.result("later", 4000))
    act(curator, "retract_its_runs", [trio[0].batch], reason="Wrong GPU")
    assert ranks() == [None, None, None, 1]
    act(curator, "reinstate_its_runs", [trio[0].batch], reason="Right GPU")
    assert ranks() == [1, 2, 3, 4]


def test_correcting_needs_its_own_permission(trio):
    publisher = staff("publisher", "publish_run", "change_run")
    act(publisher, "retract", trio, reason="Because")
    act(publisher, "retract_its_runs", [trio[0].batch], reason="Because")
    assert (ranks(), buttons(publisher, trio[0])) == ([1, 2, 3], [])


def test_a_protocol_gets_a_noise_band(curator, trio):
    protocol = trio[0].group.protocol
    act(curator, "set_noise_band", [protocol], band="nan", reason="Noisy")
    act(curator, "set_noise_band", [protocol], band="0.05", reason="Noisy")
    assert samples.fresh(trio[0]).group.noise_band == 0.05
    assert AuditEvent.objects.filter(action="noise band set").count() == 1
