import pytest

from runs.api.search_schemas import MOST_REQUESTS

CASE = {"operation": "rms norm", "axes": {"hidden_size": 512, "rows": 8}, "gpu": "NVIDIA B200"}


@pytest.fixture
def resolve(client, site):
    def post(body, status=200):
        response = client.post("/api/v1/resolve/kernel", body, content_type="application/json")
        assert response.status_code == status
        return response.json()

    return post


def outcome(found):
    return found["match"], [group["fastest"]["id"] for group in found["groups"]]


def test_the_policy_decides_the_best_run(site, resolve):
    for policy, name in (
        ({}, "closed"),
        ({"publicSource": True}, "copyleft"),
        ({"license": "permissive"}, "open"),
        ({"license": "MIT", "minEvidence": "reported"}, "open"),
    ):
        found = resolve(CASE | {"dtype": "bfloat16", "policy": policy})
        assert outcome(found) == ("exact", [site[name].hex])
    assert outcome(resolve(CASE | {"policy": {"minEvidence": "verified"}})) == ("none", [])


def test_the_nearest_cases_list_every_difference(site, resolve):
    found = resolve({"operation": "rmsnorm", "axes": {"hidden": 600, "rows": 99}, "gpu": "L4"})
    assert found["match"] == "nearest"
    assert found["groups"][0]["axes"] == {"hidden_size": 512, "rows": 128, "width": 64}
    assert found["groups"][0]["differences"] == [
        {"field": "hidden_size", "requested": 600, "measured": 512},
        {"field": "rows", "requested": 99, "measured": 128},
        {"field": "gpu", "requested": "L4", "measured": "NVIDIA B200"},
    ]


def test_a_slug_or_digest_means_just_that_operation(site, resolve):
    run = site["suite"]
    for name in (run.operation.slug, run.operation.digest):
        found = resolve({"operation": name, "axes": {"hidden_size": 512}})
        assert outcome(found) == ("nearest", [run.hex])


def test_words_that_were_passed_over_are_never_exact(resolve):
    found = resolve(CASE | {"operation": "zebra rmsnorm"})
    assert found["match"] == "nearest"
    assert found["groups"][0]["differences"][0]["field"] == "operation"
    assert resolve({"operation": "zebra"})["hints"] == ["No operation goes by “zebra”."]


def test_a_batch_answers_in_order(resolve):
    requests = [{"operation": "zebra"}, CASE, {"operation": "rmsnorm-h512", "limit": 2}]
    results = resolve({"requests": requests})["results"]
    assert results == [resolve(each) for each in requests]
    assert (len(results[2]["groups"]), results[2]["hasMore"]) == (2, True)


def test_bad_requests_say_where(resolve):
    for body, place in (
        ({}, "operation"),
        (CASE | {"axes": {"rows": "many"}}, "rows"),
        (CASE | {"axes": {"rows": -1}}, "rows"),
        (CASE | {"gpu": "B\x00200"}, "gpu"),
        (CASE | {"policy": {"licence": "MIT"}}, "licence"),
        ({"requests": [CASE] * (MOST_REQUESTS + 1)}, f"at most {MOST_REQUESTS}"),
    ):
        assert place in resolve(body, 400)["detail"]
