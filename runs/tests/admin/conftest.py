import pytest

from runs.tests.admin.curating import staff


@pytest.fixture
def curator(db):
    return staff("curator", "publish_run", "correct_run")
