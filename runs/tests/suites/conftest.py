import pytest

from runs.actions.verify import differences


@pytest.fixture(autouse=True)
def _what_is_stored_stays_right(db):
    yield
    assert list(differences()) == []
