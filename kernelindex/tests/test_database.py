"""The shortcuts that are taken past Django's own way to the database."""

import tracemalloc
import uuid

import psycopg
import pytest
from django.db import DatabaseError, connection, transaction

from runs.actions import bulk
from runs.actions.snapshot import snapshot
from runs.models import Run, RunAlias, Source
from runs.models.prepared import padded, prepared
from runs.models.site_state import current_token
from runs.tests import samples as s

AWKWARD = ['a"b', "a\\", "{a,b}", "NULL", " a ", "", "100%s", "$1", "it's", "ü\n😀"]


@pytest.fixture
def sources(db):
    return [Source.objects.create(slug=f"s{n}", name=name) for n, name in enumerate(AWKWARD)]


def test_among_finds_what_in_finds(sources):
    for source in sources:
        assert list(Source.objects.filter(name__among=[source.name, "none", None])) == [source]
    assert Source.objects.filter(id__among={each.id for each in sources}).count() == len(AWKWARD)
    assert not Source.objects.filter(name__among=[])
    (run,) = s.publish(s.result())
    alias = RunAlias.objects.create(id=uuid.uuid4(), run=run)
    assert list(RunAlias.objects.filter(id__among=[alias.id, uuid.uuid4()])) == [alias]
    assert list(Run.objects.filter(manifest__among=[run.digest], group__among=[run.group_id])) == [
        run
    ]


def test_a_prepared_query_takes_arguments_and_constants_as_text(sources):
    named = prepared(lambda *names: Source.objects.filter(name__in=names).order_by("id"))
    for count, source in enumerate(sources, 1):
        assert named(*padded(AWKWARD[:count])) == sources[:count]
        constant = prepared(lambda slug, s=source: Source.objects.filter(slug=slug, name=s.name))
        assert constant(source.slug) == [source]


def test_a_bulk_update_stores_text_as_it_is(sources):
    names = AWKWARD[::-1]
    bulk.update(Source, [{"id": s.id, "name": n} for s, n in zip(sources, names, strict=True)])
    assert list(Source.objects.order_by("id").values_list("name", flat=True)) == names


def test_a_snapshot_leaves_the_connection_fit_for_writing(transactional_db):
    with pytest.raises(DatabaseError), snapshot():
        connection.cursor().execute("SELECT nothing_of_this_name")
    with transaction.atomic():
        Source.objects.create(slug="after")
    assert Source.objects.count() == 1


if connection.vendor == "postgresql":

    def one(query, *values):
        with connection.cursor() as cursor:
            cursor.execute(query, values)
            return cursor.fetchone()[0]

    def test_a_snapshot_is_repeatable_and_read_only(transactional_db):
        settings = "SELECT (current_setting(%s), current_setting(%s))"
        names = ("transaction_isolation", "transaction_read_only")
        with snapshot():
            assert one(settings, *names) == ("repeatable read", "on")
        with transaction.atomic():
            assert one(settings, *names) == ("read committed", "off")

    def test_a_run_is_looked_up_with_one_kept_plan(db, client):
        runs = s.publish(s.result("a"), s.result("b"))
        uses = "SELECT SUM(generic_plans) FROM pg_prepared_statements WHERE statement LIKE %s"
        before = one(uses, '%"runs_run"."digest" IN ($1)') or 0
        for run in runs:
            assert client.get(run.get_absolute_url()).status_code == 200
        assert one(uses, '%"runs_run"."digest" IN ($1)') == before + 2

    def test_the_text_of_a_large_query_is_not_kept(db):
        current_token()
        tracemalloc.start()
        try:
            for letter in "abcdefgh":
                assert one("SELECT length(%s)", letter * 10**6) == 10**6
            assert tracemalloc.get_traced_memory()[0] < 4 * 10**6
        finally:
            tracemalloc.stop()

    def test_a_pooled_connection_that_the_server_ended_is_not_handed_out(transactional_db):
        ended = one("SELECT pg_backend_pid()")
        with connection.pool.connection() as other:
            connection.close()
            other.execute("SELECT pg_terminate_backend(%s, 5000)", [ended])
        for _ in range(connection.pool.max_size):
            assert one("SELECT pg_backend_pid()") != ended
            connection.close()

    def test_behind_a_pooler_nothing_is_prepared(transactional_db, client, monkeypatch):
        monkeypatch.setattr(psycopg.ConnectionInfo, "backend_pid", 1)
        (run,) = s.publish(s.result())
        connection.close()
        connection.close_pool()
        try:
            assert client.get(run.get_absolute_url()).status_code == 200
            assert one("SELECT COUNT(*) FROM pg_prepared_statements") == 0
        finally:
            connection.close()
            connection.close_pool()
