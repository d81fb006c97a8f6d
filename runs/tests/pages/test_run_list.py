import pytest

from runs.tests import samples as s

pytestmark = pytest.mark.django_db


@pytest.fixture
def runs():
    return s.publish(
        s.result("a", day=1),
        s.result("b", day=2, env=s.environment("NVIDIA H200")),
        s.result("c", None, day=3, status="timeout", op=s.operation("other")),
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, [2, 1, 0]),
        ({"hardware": "H200"}, [1]),
        ({"status": "timeout"}, [2]),
        ({"operation": "scale-rows"}, [1, 0]),
        ({"since": "2026-03-02", "source": "local", "project": "acme-kernels"}, [2, 1]),
        ({"status": "failed", "hardware": "B200", "operation": "other"}, [2]),
        ({"hardware": "H200", "source": "local", "operation": "scale-rows"}, [1]),
        ({"project": "nobody"}, []),
    ],
)
def test_page_and_api_filter_alike(client, runs, query, expected):
    wanted = [runs[index] for index in expected]
    assert client.get("/runs", query).context["page"].rows == wanted
    assert [row["digest"] for row in client.get("/api/v1/runs", query).json()["runs"]] == [
        run.digest for run in wanted
    ]


def test_the_cursor_stays_right_while_runs_arrive(client, runs):
    first = client.get("/api/v1/runs", {"limit": 2}).json()
    s.publish(s.result("newest", day=9))
    rest = client.get("/api/v1/runs", {"limit": 2, "cursor": first["nextCursor"]}).json()
    assert ([row["digest"] for row in rest["runs"]], rest["nextCursor"]) == ([runs[0].digest], None)


@pytest.mark.parametrize(
    "query", ["limit=1001", "limit=x", "cursor=zz", "since=soon", "status=ok", "source=%00"]
)
def test_a_bad_parameter_gets_a_problem_document(client, query):
    response = client.get(f"/api/v1/runs?{query}")
    assert (response.status_code, response["Content-Type"]) == (400, "application/problem+json")


def test_an_empty_index_has_working_pages(client):
    for path in ("/", "/runs", "/operations", "/healthz"):
        assert client.get(path).status_code == 200
