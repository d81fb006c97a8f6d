import csv

import pytest

from runs.actions.ingest import STARTER, ingest
from runs.models import Manifest, Run, Source
from runs.tests.starter_facts import DOSSIERS, assert_dossier_page

pytestmark = [pytest.mark.django_db, pytest.mark.corpus]


@pytest.mark.both_databases
def test_every_run_has_the_expected_key_rank_size_and_evidence(catalog, corpus, client):
    assert catalog.errors == []
    served, cursor = {}, ""
    while cursor is not None:
        page = client.get("/api/v1/runs", {"limit": 1000, "cursor": cursor}).json()
        for row in page["runs"]:
            facts = (row["comparisonKey"], row["rank"] or "", row["groupSize"], row["evidence"])
            served[row["digest"]] = [str(fact) for fact in facts]
        cursor = page["nextCursor"]
    with (corpus / "catalog" / "expected.csv").open() as stream:
        expected = {row[0]: row[1:] for row in list(csv.reader(stream))[1:]}
    assert len(expected) == 7857
    assert served == expected
    assert sum(source.run_count for source in Source.objects.all()) == 7857


def test_a_second_ingest_adds_nothing(corpus):
    held = Manifest.objects.count()
    report = ingest([corpus / "catalog" / "catalog.jsonl.zst"], actor="tests")
    assert report.counts()["runs"] == {"new": 0, "known": 7857}
    assert +report.new == {}
    assert Manifest.objects.count() == held


def test_the_dossiers_after_the_catalog(client):
    assert ingest([STARTER], actor="tests").errors == []
    for dossier in DOSSIERS:
        assert_dossier_page(client, dossier)


def test_a_catalog_uuid_redirects_to_the_permalink(client):
    run = Run.objects.first()
    response = client.get(f"/runs/{run.aliases.get().id}")
    assert (response.status_code, response.url) == (301, f"/runs/{run.hex}")
