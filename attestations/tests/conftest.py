import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from attestations.tests.visitors import PASSWORD, signed_in, with_token
from runs.history.tests.jobs import Job
from runs.tests import samples


@pytest.fixture
def ranked(db):
    return samples.publish(samples.result("swift", 5750), samples.result("steady", 6400))


@pytest.fixture
def run(ranked):
    return ranked[0]


def _member_of(group):
    user = User.objects.create_user(group.lower(), password=PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name=group))
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def moderator(db):
    return _member_of("Moderator")


@pytest.fixture
def curator(db):
    return _member_of("Curator")


@pytest.fixture
def member(db):
    return signed_in("member")


@pytest.fixture
def program(member):
    return with_token(member)


@pytest.fixture
def job(db):
    return Job()


@pytest.fixture
def dev(db):
    return signed_in("dev")
