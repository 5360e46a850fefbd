import pytest

from apps.accounts.models import Role, User


@pytest.fixture
def people():
    roles = {"ada": Role.REVIEWER, "bo": Role.REVIEWER, "cy": Role.REVIEWER, "eng": Role.ENGINEER}
    return [User.objects.create(username=name, role=role) for name, role in roles.items()]
