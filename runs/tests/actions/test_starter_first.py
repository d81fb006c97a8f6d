import pytest

from runs.actions.ingest import STARTER, ingest
from runs.models import Run
from runs.tests.samples import page_text
from runs.tests.starter_facts import DOSSIERS, assert_dossier_page

pytestmark = pytest.mark.django_db


def test_a_starter_dossier_says_what_is_not_held(client):
    ingest([STARTER], actor="tests")
    text = page_text(client.get("/runs/2d2bf3f82b16e77e", follow=True))
    for fact in (
        "416.2 µs",
        "SOL 0.3007",
        "submission/873",
        "SAM hq mask decoder IoU",
        "Not held yet",
    ):
        assert fact in text
    assert client.get("/api/v1/runs/2d2bf3f82b16e77e").json()["cohort"]["comparisonKey"] is None


@pytest.mark.corpus
def test_the_dossiers_before_the_catalog(client, corpus):
    ingest([STARTER], actor="tests")
    provisional = Run.objects.matching("4d8f6fabe6f2a1c7").get().group.get_absolute_url()
    assert ingest([corpus / "catalog" / "catalog.jsonl.zst"], actor="tests").errors == []
    for dossier in DOSSIERS:
        assert_dossier_page(client, dossier)
    assert client.get(provisional).url.startswith("/groups/38da4cb5622d9d11")
