import json

import pytest

from runs.actions.publish import apply, plan
from runs.actions.verify import differences
from runs.importers.bundle import Bundle
from runs.importers.entries import Bounds
from runs.models import Flag, Import, Run

pytestmark = [pytest.mark.django_db, pytest.mark.corpus]


def test_nothing_is_held_and_six_runs_lie_below_their_sources_bound(corpus):
    listing = corpus / "results" / "sol-leaderboard" / "derived-b200-bounds.json"
    kernels = {
        name.partition("__")[2]: k for name, k in json.loads(listing.read_text())["kernels"].items()
    }
    suites = Run.objects.filter(source__slug="sol-execbench").values_list(
        "benchmark", "group__workload_digest"
    )
    with Bundle() as bundle:
        for benchmark, digest in set(suites):
            cases = [{"boundNs": case["sol_ms"] * 1e6} for case in kernels[benchmark]["workloads"]]
            bundle.add_bounds(Bounds(digest, cases))
        apply(plan(bundle), batch=Import(label="bounds", actor="tests"))
    assert Flag.objects.filter(code="below_bound").count() == 6
    assert not Run.objects.filter(held=True).exists()
    assert list(differences()) == []
