import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from runs.actions.corrections import retract
from runs.charts.scales import Scale, value_ticks
from runs.models import Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
URL = "/operations/scale-rows"


def sized(name, rows, ns, **more):
    return s.result(name, ns, workload=s.case(rows), **more)


def charted(response):
    return {
        series.implementation.name: [(point.size, point.value) for point in series.points]
        for series in response.context["sweep"].series
    }


def test_the_chart_has_eligible_runs_of_one_setup_only(client):
    h200 = s.environment("NVIDIA H200")
    *_, wrong = s.publish(
        *(sized("a", rows, rows * 1000, interval=(rows * 900, rows * 1100)) for rows in (1, 8, 64)),
        sized("b", 8, 9000),
        *(sized("elsewhere", rows, 500, env=h200) for rows in (1, 8)),
        sized("wrong", 64, 2000),
    )
    retract(Run.objects.filter(id=wrong.id), actor="tests", reason="Wrong output")
    response = client.get(URL)
    assert charted(response) == {"a": [(1, 1000), (8, 8000), (64, 64000)], "b": [(8, 9000)]}
    text = s.page_text(response)
    assert "rows (log scale)" in text
    assert "known for 3 of the 4 points" in text
    assert wrong.hex not in response.content.decode()
    assert charted(client.get(URL, {"hardware": "H200"})) == {"elsewhere": [(1, 500), (8, 500)]}


def with_axes(*cases):
    variable = {"role": "variable", "type": "integer"}
    op = s.operation(axes=dict.fromkeys(("rows", "width", "seed", "inputs_id"), variable))
    tensors = {"x": {"shape": [1, 1], "dtype": "bf16"}}
    return s.publish(
        *(
            s.result(
                ns=1000 * rows + width,
                op=op,
                workload=s.case(
                    op=op,
                    axes={"rows": rows, "width": width, "seed": n, "inputs_id": 777000 + n},
                    tensors=tensors,
                ),
            )
            for n, (rows, width) in enumerate(cases)
        )
    )


def test_a_line_holds_the_other_sizes_fixed(client):
    runs = with_axes((1, 5), (2, 5), (3, 5), (1, 7), (2, 7))
    response = client.get(URL)
    assert charted(response) == {"plain": [(1, 1005), (2, 2005), (3, 3005)]}
    assert response.context["sweep"].axes == ["rows", "width"]
    assert "with width=5" in s.page_text(response)
    assert "inputs_id" not in s.page_text(response)
    picked = client.get(URL, {"workload": runs[3].group.workload.hex, "axis": "rows"})
    assert charted(picked) == {"plain": [(1, 1007), (2, 2007)]}
    assert picked.context["page"].rows == [runs[3].group]


def test_sizes_that_change_together_are_not_joined(client):
    with_axes((1, 5), (2, 6), (3, 7))
    response = client.get(URL)
    assert "also differ in width, so no line joins them" in s.page_text(response)
    assert re.findall(r'<polyline [^>]*points="([^"]*)"', response.text) == [""]


@pytest.mark.parametrize("query", ["hardware=none", "workload=zz", "after=9999&workload=0"])
def test_a_choice_with_no_result_says_what_to_do(client, query):
    s.publish(sized("a", 1, 1000), sized("a", 2, 2000))
    assert "Show every GPU and workload" in s.page_text(client.get(f"{URL}?{query}"))


def test_groups_beyond_the_first_page_are_reached(client):
    runs = s.publish(*(sized("a", rows, 1000 + rows) for rows in range(1, 103)))
    first = client.get(URL)
    rest = client.get(URL, {"after": first.context["page"].next}).context["page"]
    shown = first.context["page"].rows + rest.rows
    assert sorted(group.id for group in shown) == sorted(run.group_id for run in runs)
    assert len(first.context["workloads"]) == 102
    assert len(first.content) < 200_000


def test_a_namesake_is_linked_and_not_merged(client):
    own, other = s.publish(s.result("own"), s.result("other", op=s.operation(family="norm")))
    response = client.get(own.operation.get_absolute_url())
    assert f'href="{other.operation.get_absolute_url()}"' in response.content.decode()
    assert other.hex not in response.content.decode()


def test_no_page_queries_once_a_row(client, settings):
    settings.PAGE_CACHE_BYTES = 0

    def queries():
        counts = []
        for path in (URL, "/", "/records", "/records.atom", "/projects/acme-kernels", "/runs"):
            for query in ("", "?format=csv"):
                with CaptureQueriesContext(connection) as captured:
                    assert client.get(path + query).status_code == 200
                counts.append((path + query, len(captured)))
        return counts

    def contests(sizes):
        s.publish(*(sized(f"k{day}", n, 9000 // day, day=day) for n in sizes for day in (1, 2)))

    contests([1, 2])
    few = queries()
    contests(range(3, 9))
    assert [(a, b) for a, b in zip(few, queries(), strict=True) if b > a] == []


@given(st.lists(st.floats(1e-30, 1e30), min_size=1, max_size=3))
def test_ticks_and_points_stay_inside_any_range(values):
    scale = Scale.over(values, upward=True)
    ticks = value_ticks(scale, "ns")
    assert 1 <= len(ticks) <= 6
    places = [float(tick.place[:-1]) for tick in ticks] + [scale.percent(v) for v in values]
    assert all(0 <= place <= 100 for place in places)
