import pytest
from django.contrib.auth.models import User
from django.test import Client

from runs.actions.verify import differences


@pytest.fixture(autouse=True)
def _what_is_stored_stays_right(db):
    yield
    assert list(differences()) == []


@pytest.fixture
def member():
    member = Client()
    member.force_login(User.objects.create_user("a-members-login"))
    return member
