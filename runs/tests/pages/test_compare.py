import re

import pytest

from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def compare(client, *runs, **more):
    return client.get("/compare", {"run": [run.hex for run in runs], **more})


def test_within_a_group_each_run_has_its_true_rank_and_gap(client):
    _, second, third = s.publish(s.result("a", 1500), s.result("b", 2000), s.result("c", 4600))
    text = s.page_text(compare(client, third, second))
    for fact in ("b is 2.30× faster than c", "rank 2 of 3", "rank 3 of 3", "spread is unknown"):
        assert fact in text


def test_overlapping_intervals_are_too_close_to_call(client):
    runs = s.publish(
        s.result("a", 100_000, interval=(98_000, 102_000)),
        s.result("b", 99_600, interval=(97_600, 101_600), day=2),
    )
    assert "Too close to call" in s.page_text(compare(client, *runs))


def test_across_groups_the_differing_field_is_named_and_no_ratio_given(client):
    runs = s.publish(
        s.result(ns=1000, method=s.protocol(setupIncluded=False)),
        s.result(ns=3000, method=s.protocol(setupIncluded=True)),
    )
    response = compare(client, *runs)
    assert [d.field for d in response.context["comparison"].differences] == [
        "protocol.measurement.setupIncluded"
    ]
    assert "Not comparable" in s.page_text(response)
    assert "×" not in s.page_text(response)


def test_it_names_its_subject_and_shows_no_field_path_or_digest(client):
    other = s.operation("sum_rows", family="reduction")
    first, second, third, fourth = s.publish(
        s.result(workload=s.suite([8, 16])),
        s.result(ns=7000, workload=s.suite([8, 32]), method=s.protocol(setupIncluded=True)),
        s.result(
            ns=8000, op=other, workload=s.case(op=other), env=s.environment("NVIDIA H100", "sm_90")
        ),
        s.result(ns=6500, workload=s.suite([8, 16])),
    )
    assert "Compare runs Scale rows on NVIDIA B200, suite of 2 cases" in s.page_text(
        compare(client, first, fourth)
    )
    for runs in ((first, second), (first, third), (first, fourth)):
        text = s.page_text(compare(client, *runs))
        assert not re.search(r"\b[0-9a-f]{8,}\b|\w\.[a-z]+\.[a-z]", text)
    assert "suite of 2 cases (A)suite of 2 cases (B)" in s.page_text(compare(client, first, second))
    assert "B200; Sum rows on NVIDIA H100" in s.page_text(compare(client, first, third))


def test_a_case_is_never_set_against_a_suite(client):
    text = s.page_text(
        compare(client, *s.publish(s.result(ns=1000), s.result(ns=3000, workload=s.suite())))
    )
    assert "Not comparable" in text
    assert "×" not in text


def test_a_failed_run_cannot_win(client):
    runs = s.publish(s.result("a", 1000, status="incorrect_numerical"), s.result("b", 3000))
    assert compare(client, *runs).context["comparison"].winner is None


def test_adding_by_permalink_and_the_limit_of_eight(client):
    runs = s.publish(*(s.result(f"k{n}", 1000 + n) for n in range(9)))
    added = compare(client, runs[0], add=f"https://example.org/runs/{runs[1].hex}")
    assert added.url == f"/compare?run={runs[0].hex}&run={runs[1].hex}"
    assert "No run goes by" in s.page_text(compare(client, runs[0], add="nonsense"))
    assert "at most 8" in s.page_text(compare(client, *runs), 400)
    assert "Tick two to eight" in s.page_text(compare(client))
