import pytest

from runs.tests import samples

OPEN = {
    "projectRevision": {"repository": "https://example.org/kernels", "commit": "a" * 40},
    "licensing": {"declared": "MIT OR GPL-3.0-only"},
    "callable": {"language": "cuda", "symbol": "open"},
}


def norm(name, hidden):
    axes = {
        "rows": {"role": "variable", "type": "integer"},
        "width": {"role": "constant", "type": "integer", "value": 64},
        "hidden_size": {"role": "constant", "type": "integer", "value": hidden},
    }
    return samples.operation(name, axes=axes, family="normalization")


@pytest.fixture
def site(db):
    """A few runs by name. `rmsnorm_h512` has a closed leader, a copyleft second, an open third."""
    small, large = norm("rmsnorm_h512", 512), norm("rmsnorm_h2048", 2048)
    fused = norm("fused_add_rmsnorm_h1024", 1024)
    copyleft = OPEN | {"licensing": {"declared": "GPL-3.0-only"}}
    written = samples.implementation("open", small, **OPEN)
    written["metadata"]["authors"] = [{"name": "Quartz Team"}]
    native = {"source": "sample-board", "benchmark": "rmsnorm_h2048", "externalId": "90210"}
    results = {
        "closed": samples.result("closed", 1000, op=small),
        "copyleft": samples.result(
            ns=2000, op=small, impl=samples.implementation("copyleft", small, **copyleft)
        ),
        "open": samples.result(ns=3000, op=small, impl=written),
        "tall": samples.result("closed", 9000, op=small, workload=samples.case(128, small)),
        "hopper": samples.result(
            "closed", 4000, op=small, env=samples.environment("NVIDIA H100 PCIe", "sm_90")
        ),
        "suite": samples.result(
            "board", 5000, op=large, workload=samples.suite(op=large), sourceNative=native
        ),
        "fused": samples.result("fused", 7000, op=fused),
    }
    runs = samples.publish(*results.values())
    assert samples.ingest_json([norm("rmsnorm_h8192", 8192)]).errors == []
    return dict(zip(results, runs, strict=True))


@pytest.fixture
def ask(client):
    def answer(question):
        response = client.get("/api/v1/search", {"q": question})
        assert response.status_code == 200
        return response.json()

    return answer
