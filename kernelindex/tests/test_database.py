"""What differs between the two databases."""

import uuid
from contextlib import closing

import psycopg
import pytest
from django.core.signals import request_started
from django.db import DatabaseError, connection, transaction

from runs.db import bulk
from runs.db.snapshot import snapshot
from runs.models import Run, RunAlias, Source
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


def test_a_snapshot_neither_blocks_nor_sees_a_writer(transactional_db):
    Source.objects.create(slug="lab", name="Before")
    with snapshot():
        assert Source.objects.get().name == "Before"
        with closing(connection.copy()) as other, other.cursor() as cursor:
            cursor.execute("UPDATE runs_source SET name = 'After'")
        assert Source.objects.get().name == "Before"
    assert Source.objects.get().name == "After"


def one(query, *values):
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return cursor.fetchone()[0]


@pytest.mark.postgres
def test_a_snapshot_is_repeatable_and_read_only(transactional_db):
    settings = "SELECT (current_setting(%s), current_setting(%s))"
    names = ("transaction_isolation", "transaction_read_only")
    with snapshot():
        assert one(settings, *names) == ("repeatable read", "on")
    with transaction.atomic():
        assert one(settings, *names) == ("read committed", "off")


@pytest.mark.postgres
def test_a_request_outlives_the_end_of_its_threads_last_connection(transactional_db):
    ended = one("SELECT pg_backend_pid()")
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [ended])
    request_started.send(None, environ={})
    assert one("SELECT pg_backend_pid()") != ended


@pytest.mark.postgres
def test_only_a_direct_connection_has_its_settings_changed(transactional_db, monkeypatch):
    changed = "SELECT COUNT(*) FROM pg_settings WHERE source = 'session' AND name = 'jit'"
    connection.close()
    assert one(changed) == 1
    monkeypatch.setattr(psycopg.ConnectionInfo, "backend_pid", 1)
    connection.close()
    assert one(changed) == 0
    connection.close()
