import re
import uuid

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from apps.accounts.models import Role, Token, User
from apps.accounts.services import create_token, setup_path

OPEN = {"accounts:login", "dashboard:setup"}
REVIEWERS = {
    "api:answer-detail",
    "api:answer-list",
    "api:deal",
    "api:picture-detail",
    "api:picture-label",
    "api:picture-list",
    "api:spanlabel-detail",
    "api:spanlabel-list",
    "burner:score",
    "datasets:label",
    "datasets:label-folder",
    "fire:explain",
}
ADMINISTRATORS = {"accounts:tokens", "accounts:revoke-token", "datasets:import-from-server"}
ACCOUNT = {
    "username": "pat",
    "password1": "kiln-door-91",
    "password2": "kiln-door-91",
    "time_zone": "Asia/Shanghai",
}


def routes(resolver=None, prefix="/", namespace=""):
    """The name and an address of every route."""
    for entry in (resolver or get_resolver()).url_patterns:
        text = re.sub(
            r"<uuid:\w+>|\(\?P<pk>\[0-9a-f.*\)",
            str(uuid.UUID(int=1)),
            str(entry.pattern).strip("^$"),
        )
        address = prefix + re.sub(r"\(\?P<.*?\)|<.*?>", "1", text)
        if isinstance(entry, URLResolver):
            yield from routes(entry, address, entry.namespace)
        else:
            yield f"{namespace}:{entry.name}", address


@pytest.mark.parametrize("method", ["get", "post"])
def test_every_page_api_route_and_picture_needs_a_sign_in(client, method):
    guarded = [(name, address) for name, address in routes() if name not in OPEN]
    assert len(guarded) > 70

    for name, address in guarded:
        response = getattr(client, method)(address)
        if name.startswith("api:"):
            assert response.status_code == 401, name
        else:
            assert response.url.startswith("/account/sign-in/"), name


@pytest.mark.parametrize("role", [Role.VIEWER, Role.REVIEWER, Role.ENGINEER])
def test_a_role_is_refused_exactly_the_changes_that_are_beyond_it(signed_in, role):
    client = signed_in(role)
    addresses = {name: url for name, url in routes() if name not in {*OPEN, "accounts:logout"}}
    allowed = {
        Role.VIEWER: set(),
        Role.REVIEWER: REVIEWERS,
        Role.ENGINEER: set(addresses) - ADMINISTRATORS,
    }

    let_in = {name for name, url in addresses.items() if client.post(url).status_code != 403}

    assert let_in == allowed[role]


def test_the_setup_link_makes_one_administrator_and_then_stops_working(client):
    link = setup_path()
    assert client.post("/setup/guess/", ACCOUNT).status_code == 404

    client.post(link, ACCOUNT)

    assert client.get("/").status_code == 200
    assert User.objects.get().role == Role.ADMINISTRATOR
    assert b'value="Asia/Shanghai" selected' in client.get("/plant/").content
    assert Client().post(link, ACCOUNT | {"username": "another"}).status_code == 404


def test_the_administrators_password_cannot_be_a_weak_one(client):
    response = client.post(
        setup_path(), ACCOUNT | {"password1": "password", "password2": "password"}
    )

    assert b"too common" in response.content
    assert not User.objects.exists()


def test_a_token_is_stored_as_a_hash_has_its_role_and_can_be_revoked(signed_in):
    secret = create_token(name="historian", role=Role.VIEWER)
    historian = Client(headers={"Authorization": f"Bearer {secret}"})

    assert secret not in str(list(Token.objects.values()))
    assert historian.get("/api/v1/jobs/").status_code == 200
    assert historian.post("/api/v1/datasets/", {"kind": "images"}).status_code == 403
    signed_in(Role.ADMINISTRATOR).post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert historian.get("/api/v1/jobs/").status_code == 401


def test_another_site_cannot_act_through_a_signed_in_browser():
    client = Client(enforce_csrf_checks=True)
    client.force_login(User.objects.create(username="pat", role=Role.ENGINEER))

    assert client.post("/demo/").status_code == 403
    assert client.post("/api/v1/datasets/", {"kind": "images"}).status_code == 403
