import pytest

from runs.history.tests.jobs import Job


@pytest.fixture
def job(db):
    return Job()
