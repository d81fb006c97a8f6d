import pytest

from runs.actions import corrections
from runs.actions.writing import writing
from runs.models import Hardware, Run
from runs.queries.rows import RUN_SETUP, by_key
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def columns(run, link):
    row = run
    for name in filter(None, link.split("__")):
        row = getattr(row, name, None)
    return row and {f.attname: repr(getattr(row, f.attname)) for f in row._meta.fields}


def test_plain_sql_gives_the_rows_that_a_queryset_does(django_assert_num_queries):
    runs = s.publish(
        s.result("a", 1000), s.result("b", 2000), s.result("c", None, status="timeout")
    )
    corrections.retract(Run.objects.filter(id=runs[1].id), actor="tests", reason="Wrong")
    expected = Run.objects.with_setup().in_bulk()
    found = by_key(Run, expected, links=RUN_SETUP)
    for key, run in expected.items():
        for link in ("", *RUN_SETUP):
            assert columns(found[key], link) == columns(run, link), link
    with django_assert_num_queries(1):
        run = by_key(Run, expected, links=RUN_SETUP)[runs[0].id]
        assert all(columns(run, link) for link in RUN_SETUP)


def test_a_shared_row_is_read_afresh_after_a_change(client):
    (run,) = s.publish(s.result())
    assert "Renamed GPU" not in client.get(run.get_absolute_url()).text
    with writing():
        Hardware.objects.update(name="Renamed GPU")
    assert "Renamed GPU" in client.get(run.get_absolute_url()).text


@pytest.mark.parametrize("change", ["publish", "retract"])
def test_paging_a_device_across_a_write_repeats_and_refuses_nothing(client, change):
    def measured(name, value=1000):
        return s.result(f"{name}-{value}", value, op=s.operation(name))

    runs = s.publish(*(measured(name) for name in "abcd"))
    url, seen, cursor = "/api/v1/hardware/nvidia-b200", [], ""
    while cursor is not None:
        response = client.get(url, {"limit": 1, "cursor": cursor})
        assert response.status_code == 200
        (row,), cursor = response.json()["coverage"], response.json()["nextCursor"]
        seen.append(name := row["operation"]["slug"])
        if change == "publish":
            s.publish(measured(name, 500))
        else:
            corrections.retract(Run.objects.filter(operation__slug=name), actor="t", reason="Wrong")
    assert sorted(seen) == sorted(run.operation.slug for run in runs)
