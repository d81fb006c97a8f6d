import pytest

from runs.tests.history.jobs import Job


@pytest.fixture
def job(db):
    return Job()
