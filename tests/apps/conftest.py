import pytest
from django.test import Client

from apps.accounts.models import Role, User
from apps.accounts.tokens import create_token
from apps.datasets.command_line import import_paths
from apps.datasets.models import DatasetKind
from apps.jobs import services as jobs
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job, Status


@pytest.fixture(autouse=True)
def committed_database(transactional_db):
    """Jobs beat from a second connection, which would not see an open transaction."""


@pytest.fixture
def signed_in():
    def client_of(role):
        client = Client()
        client.force_login(User.objects.get_or_create(username=role, role=role)[0])
        return client

    return client_of


@pytest.fixture
def engineer(signed_in):
    return signed_in(Role.ENGINEER)


@pytest.fixture
def api():
    return Client(headers={"Authorization": f"Bearer {create_token(name='t', role=Role.ENGINEER)}"})


@pytest.fixture
def work():
    """Do the newest job here and now, as a worker would."""

    def do(expect=Status.SUCCEEDED):
        job = jobs.claim(Job.objects.first().pk)
        Attempt(job).run()
        job.refresh_from_db()
        assert job.status == expect, job.error
        return job

    return do


@pytest.fixture
def imported():
    def dataset(*paths, kind=DatasetKind.CAMPAIGN):
        return import_paths(paths, kind, burner="F3", note=lambda _: None)

    return dataset


@pytest.fixture
def calls(monkeypatch):
    """Lists the first argument of each later call of a method, which still does its work."""

    def watch(owner, name):
        method, seen = getattr(owner, name), []

        def watched(first, *arguments, **options):
            seen.append(first)
            return method(first, *arguments, **options)

        monkeypatch.setattr(owner, name, watched)
        return seen

    return watch
