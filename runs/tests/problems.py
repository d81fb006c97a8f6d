"""Measurements and definitions on a site, and what the site then serves of them."""

from runs.models import Run
from runs.policy.reproducing import FLASHINFER_DATA
from runs.tests import samples
from runs.tests.importers import tool_files
from runs.tests.measurements import measurement

AT_COMMIT = f"{FLASHINFER_DATA}/blob/{'ab' * 20}"
SOLUTION_PAGE = f"{AT_COMMIT}/solutions/baseline/norm/scale_h64/wrapper_1.json"


def measured(content=None, **changes):
    """Publishes a measurement, and returns the candidate's run."""
    tool_files.publish(content or measurement(**changes), facts={})
    return Run.objects.filter(implementation__name="mine").latest("id")


def with_refs(manifest, *urls):
    refs = [{"url": url} for url in urls]
    return manifest | {"metadata": manifest["metadata"] | {"sourceRefs": refs}}


def solution(ref=SOLUTION_PAGE, name="wrapper", **spec):
    """An implementation as the catalog has FlashInfer-Bench's."""
    usual = {
        "projectRevision": {"repository": FLASHINFER_DATA},
        "source": {"contentDigest": "sha256:" + "c" * 64},
    }
    return with_refs(samples.implementation(name, **usual | spec), ref)


def problem_of(client, ref):
    response = client.get(f"/api/v1/operations/{ref}/problem")
    assert response.status_code == 200
    return response.json()


def reproduction_of(client, run):
    response = client.get(f"/api/v1/runs/{run.hex}/reproduction")
    assert response.status_code == 200
    found = response.json()
    assert bool(found["command"]) != bool(found["missing"])
    return found
