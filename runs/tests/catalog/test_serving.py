import json
from collections import Counter

import pytest

from runs.compression import zstd
from runs.importers.catalog_serving import PART_TABLES, RUNS
from runs.manifests import kinds
from runs.models import Manifest, ServingGroup, ServingRun

pytestmark = [pytest.mark.django_db, pytest.mark.corpus]


def test_digests_and_keys_are_the_exports_and_nothing_is_skipped(catalog, corpus):
    columns = {name: table.digest_column for name, table in PART_TABLES.items()}
    columns[RUNS] = "runDigest"
    with zstd.open(corpus / "catalog" / "catalog.jsonl.zst", "rt", encoding="utf-8") as text:
        lines = [line for line in map(json.loads, text) if line["table"] in columns]
    digests = {line["row"][columns[line["table"]]] for line in lines}
    keys = {x["row"]["runDigest"]: x["row"]["cohortKey"] for x in lines if x["table"] == RUNS}
    assert (len(digests), len(keys), catalog.skipped) == (946, 722, {})
    assert (
        set(Manifest.objects.filter(kind__in=kinds.SERVING).values_list("pk", flat=True)) == digests
    )
    assert dict(ServingRun.objects.values_list("manifest", "group__key")) == keys


def test_groups_and_their_leaders(client):
    sizes = Counter(ServingGroup.objects.values_list("size", flat=True))
    assert (sizes.total(), sizes[1], max(sizes)) == (341, 224, 13)
    leader = client.get("/api/v1/serving-runs/45f7374037397537").json()["run"]
    assert (leader["rank"], leader["groupSize"], leader["value"]) == (1, 13, 1660.71)
    assert leader["comparisonKey"].startswith("sha256:2b3f21dc0da59fc4")
