"""A write must not read all of a source's runs, or all of a project's history, to count a few."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.db.bulk import refresh_statistics
from runs.derived import refresh
from runs.models import Run
from runs.tests import samples as s

# PostgreSQL would scan tables this small.
pytestmark = [pytest.mark.django_db, pytest.mark.sqlite]


def test_a_refresh_finds_runs_by_the_partial_indexes():
    first, *_ = s.publish(*(s.result(f"k{n}", 6000 + n) for n in range(200)))
    refresh_statistics()
    with CaptureQueriesContext(connection) as queries:
        refresh(Run.objects.filter(id=first.id))
    with connection.cursor() as cursor:
        plans = str([cursor.execute(f"EXPLAIN QUERY PLAN {q['sql']}").fetchall() for q in queries])
    for link in ("operation", "project", "hardware", "source"):
        assert f"run_not_listed_{link}" in plans
    assert "run_by_hardware_source" not in plans
