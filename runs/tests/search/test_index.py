import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from runs.models import Operation
from runs.search import index
from runs.search.index import current_index
from runs.tests import samples
from runs.tests.search.conftest import norm


def test_another_run_changes_the_counts_and_leaves_the_lexicon(site, ask):
    before, operation = current_index(), site["fused"].operation
    samples.publish(samples.result("rival", 100, op=norm("fused_add_rmsnorm_h1024", 1024)))
    assert current_index() is not before
    assert current_index().lexicon is before.lexicon
    assert ask(operation.slug)["operations"][0]["runCount"] == 2


def test_a_new_tag_finds_its_operation_at_once(site, ask):
    assert ask("marzipan")["operations"] == []
    Operation.objects.get(id=site["fused"].operation_id).tags.create(tag="marzipan")
    samples.publish(samples.result("rival", 100, op=norm("rmsnorm_h512", 512)))
    assert [each["slug"] for each in ask("marzipan")["operations"]] == [
        site["fused"].operation.slug
    ]


@pytest.fixture
def builds(monkeypatch):
    """Stands in for the index, and lists each one that is built."""
    built = []
    # A real build lets other threads run while it waits for the database.
    monkeypatch.setattr(index, "Common", lambda: time.sleep(0.05))
    monkeypatch.setattr(index, "Index", built.append)
    yield built
    index._index_at.cache_clear()


def test_threads_that_ask_at_once_build_one_index(builds, monkeypatch):
    together = Barrier(4)

    def token():
        together.wait(10)
        return "one state"

    monkeypatch.setattr(index, "current_token", token)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: current_index(), range(4)))
    assert len(builds) == 1


def test_a_reader_of_the_state_before_does_not_undo_the_newer_index(builds, monkeypatch):
    tokens = ["earlier", "later", "earlier", "later"]
    monkeypatch.setattr(index, "current_token", iter(tokens).__next__)
    for _ in tokens:
        current_index()
    assert len(builds) == 2
