import pytest

from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def head_to_head(client, a, b):
    def results(name, times):
        return [
            s.result(name, ns, workload=s.case(rows), status="passed" if ns else "runtime_error")
            for rows, ns in times.items()
        ]

    runs = s.publish(*results("alpha", a), *results("beta", b))
    sides = {"a": runs[0].implementation_digest, "b": runs[-1].implementation_digest}
    return s.page_text(client.get("/compare/implementations", sides))


def test_a_failed_case_is_shown_and_leaves_no_overall_figure(client):
    text = head_to_head(
        client, {1: 10_000, 2: 10_000, 3: 1_000_000}, {1: 11_000, 2: 11_000, 3: None}
    )
    assert "alpha is 10.0% faster on the 2 shared cases of 3" in text
    assert "beta failed 1, so it has no overall figure" in text
    assert "runtime error" in text


def test_missing_cases_read_not_run(client):
    text = head_to_head(client, {1: 1000, 2: 1000, 3: 4000}, {3: 2000})
    assert "beta is 2.00× faster on the 1 shared case of 3" in text
    assert text.count("not run") == 2


def test_opposite_gaps_cancel_in_the_geometric_mean(client):
    assert "Too close to call on the 2 shared" in head_to_head(
        client, {1: 1000, 2: 4000}, {1: 2000, 2: 2000}
    )


def test_every_badge_links_to_a_part_of_the_methodology(client):
    page = client.get("/methodology").content.decode()
    for anchor in (
        "groups",
        "ranks",
        "noise",
        "checks",
        "evidence",
        "reruns",
        "advisories",
        "corrections",
    ):
        assert f'<section id="{anchor}">' in page
    assert client.get("/compare/implementations", {"a": "x", "b": "y"}).status_code == 404
