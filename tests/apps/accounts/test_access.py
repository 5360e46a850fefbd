import io
import re
import uuid
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from apps.accounts.models import Role, SignInAttempt, Token, User
from apps.accounts.services import setup_path
from apps.accounts.tokens import create_token
from apps.core.models import AuditEntry
from tests.apps.accounts.routes import NEEDED, OPEN
from tests.installation import PASSWORD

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


def test_every_route_is_in_the_table():
    assert {name for name, _ in routes()} == OPEN | NEEDED.keys()


@pytest.mark.parametrize("method", ["get", "post"])
def test_every_page_api_route_and_picture_needs_a_sign_in(client, method):
    for name, address in routes():
        response = getattr(client, method)(address)
        refused = response.status_code == 401 or "?next=" in response.get("Location", "")
        assert refused == (name not in OPEN), name


@pytest.mark.parametrize("role", Role)
@pytest.mark.parametrize("method", ["get", "post", "delete"])
def test_a_role_is_refused_exactly_what_is_beyond_it(signed_in, role, method):
    send = getattr(signed_in(role), method)
    guarded = {name: url for name, url in routes() if name not in OPEN}
    guarded["accounts:logout"] = guarded.pop("accounts:logout")  # last

    let_in = {n for n, url in guarded.items() if send(url).status_code != 403}

    user = User(role=role)
    assert let_in == {
        name for name, roles in NEEDED.items() if user.has_role(roles[method != "get"])
    }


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


def test_a_token_stops_working_when_it_expires():
    secret = create_token(name="contractor", role=Role.VIEWER, days=1)
    contractor = Client(headers={"Authorization": f"Bearer {secret}"})
    assert contractor.get("/metrics").text.count("flameweb_jobs_queued{") == 3

    Token.objects.update(expires_at=timezone.now())

    assert contractor.get("/metrics").status_code == 401


def test_guessing_is_throttled_without_locking_the_owner_out_elsewhere():
    User.objects.create_user("pat", password=PASSWORD)

    def signs_in(password, address="127.0.0.2"):
        fields = {"username": "pat", "password": password}
        return Client(REMOTE_ADDR=address).post("/account/sign-in/", fields).status_code == 302

    assert not any(signs_in(f"guess {number}") for number in range(5))
    assert not signs_in(PASSWORD)
    assert signs_in(PASSWORD, "127.0.0.3")
    SignInAttempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert signs_in(PASSWORD)


def test_an_administrator_manages_users_but_cannot_remove_the_last_administrator(signed_in, client):
    administrator = signed_in(Role.ADMINISTRATOR)
    administrator.post("/account/users/", ACCOUNT | {"role": "reviewer"})
    assert client.login(username="pat", password=ACCOUNT["password1"])

    for user in User.objects.all():
        administrator.post(f"/account/users/{user.pk}/", {"role": "viewer"})

    assert client.get("/").status_code == 302
    assert administrator.get("/account/audit/").status_code == 200
    assert list(map(str, AuditEntry.objects.all())) == [
        "Set pat to viewer, locked out.",
        "Added pat as reviewer.",
    ]


@pytest.mark.parametrize(
    ("address", "megabytes", "taken"),
    [
        ("/account/sign-in/", 3, False),
        ("/api/v1/coal-rates/", 3, False),
        ("/api/v1/fire/decide/", 32, True),
        ("/api/v1/fire/decide/", 33, False),
        ("/api/v1/model-versions/import/", 4000, True),
        ("/models/import/", 4000, True),
        ("/models/import/", 5000, False),
        ("/api/v1/datasets/1/files/", 90_000, True),
        ("/api/v1/datasets/1/files/", 100_000, False),
    ],
)
def test_each_route_has_a_limit_that_fits_it(engineer, address, megabytes, taken):
    empty, length = io.BytesIO(), megabytes * 2**20

    response = engineer.post(address, CONTENT_LENGTH=str(length), **{"wsgi.input": empty})

    assert (response.status_code != 413) == taken


@pytest.mark.parametrize("address", ["/api/v1/datasets/1/files/", "/models/import/", "/nowhere/"])
@pytest.mark.parametrize("role", [None, Role.VIEWER])
def test_no_body_is_read_before_access_is_checked(address, role):
    client, body = Client(enforce_csrf_checks=True), io.BytesIO(bytes(1000))
    client.cookies["flameweb_csrf"] = "x" * 32
    if role:
        client.force_login(User.objects.create(username="pat", role=role))

    response = client.post(address, CONTENT_LENGTH="1000", **{"wsgi.input": body})

    assert (response.status_code in (302, 401, 403, 404), body.tell()) == (True, 0)
