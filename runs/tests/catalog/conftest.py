"""Tests in this package share one load of the real catalog. Mark each `django_db` and `corpus`."""

import pytest
from django.db import connection, transaction

from runs.actions.ingest import ingest


@pytest.fixture(scope="package", autouse=True)
def catalog(corpus, django_db_setup, django_db_blocker):
    atomic = transaction.atomic()
    with django_db_blocker.unblock():
        atomic.__enter__()
        report = ingest([corpus / "catalog" / "catalog.jsonl.zst"], actor="tests")
        # Otherwise each test would check the whole catalog's deferred constraints again.
        connection.check_constraints()
    yield report
    with django_db_blocker.unblock():
        transaction.set_rollback(True)
        atomic.__exit__(None, None, None)
