"""Redis over TLS, and OPC UA as a client sees it."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from tests.certificates import certificate
from tests.installation import Installation, eventually
from tests.peers import free_port, listens, running

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("issued_to", "trusted", "answers"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)],
)
def test_redis_needs_a_trusted_certificate_for_its_own_name(tmp_path, issued_to, trusted, answers):
    (own, key), port = certificate(tmp_path, "redis", f"IP:{issued_to}"), free_port()
    options = {"port": 0, "tls-port": port, "tls-cert-file": own, "tls-key-file": key}
    options |= {"tls-auth-clients": "no", "bind": "127.0.0.1", "save": ""}
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    url = f"rediss://127.0.0.1:{port}/0" + f"?ssl_ca_certs={own}" * trusted

    with running("redis-server", *arguments, port=port):
        said = Installation(tmp_path / "data", FLAMEWEB_BROKER_URL=url).attempt("check")

    assert ("no issues" in said.stdout, "does not answer" in said.stderr) == (answers, not answers)


@pytest.fixture
def opcua(tmp_path):
    """An installation, a way to run its OPC UA server, and a way to sign in to that."""
    endpoint = f"opc.tcp://127.0.0.1:{(port := free_port())}"
    root = str(Path(__file__).parents[2])
    installation = Installation(tmp_path / "data", FLAMEWEB_OPCUA_URL=endpoint, PYTHONPATH=root)
    own, key = certificate(tmp_path, "client", "URI:urn:tests")

    def while_serving(work):
        with installation.start("opcua") as server:
            try:
                eventually(lambda: listens(port))
                return asyncio.run(work())
            finally:
                server.kill()

    async def session(token):
        client = Client(endpoint)
        client.application_uri = "urn:tests"
        client.set_user("historian")
        client.set_password(token)
        await client.set_security(SecurityPolicyBasic256Sha256, own, key)
        await client.connect()
        return client

    return installation, while_serving, session


def test_an_opc_ua_session_ends_within_seconds_of_its_tokens_revocation(opcua):
    installation, while_serving, session = opcua
    tokens = [installation.run("token", "create", name).strip() for name in ("gone", "kept")]

    async def reads(client):
        try:
            return await client.nodes.server_state.read_value() == 0
        except (ua.UaError, ConnectionError):
            return False

    async def revoke_one():
        clients = [await session(token) for token in tokens]
        assert [await reads(client) for client in clients] == [True, True]
        await asyncio.to_thread(installation.run, "token", "revoke", "gone")
        await asyncio.sleep(3)
        return [await reads(client) for client in clients]

    assert while_serving(revoke_one) == [False, True]


def test_an_alarms_state_and_out_of_service_are_read_over_opc_ua(opcua):
    installation, while_serving, session = opcua
    token = installation.new_token()
    installation.python(
        "from tests.apps.scripted_cameras import ScriptedCamera\nScriptedCamera().shows('uu')"
    )
    act = (
        "from apps.accounts.models import User; from apps.monitoring.models import Alarm\n"
        "from apps.monitoring.alarms import operator_actions, out_of_service\n"
        "alarm, user = Alarm.objects.get(), User.objects.get()\n"
        "operator_actions.acknowledge(alarm, user=user)\n"
        "operator_actions.shelve(alarm, minutes=5, user=user)\n"
        "out_of_service.take_out(alarm.camera.burner, reason='Nozzle', minutes=5, user=user)"
    )
    names = [f"alarm_unstable_{each}" for each in ("active", "acknowledged", "shelved")]

    async def read_twice():
        client = await session(token)
        space = await client.get_namespace_index("urn:flameweb:tags")
        nodes = [client.get_node(f"ns={space};s=burner.F3.{n}") for n in (*names, "out_of_service")]
        before = await client.read_values(nodes)
        await asyncio.to_thread(installation.python, act)
        await asyncio.sleep(1)
        history = await nodes[3].read_raw_history(
            datetime.now(UTC) - timedelta(minutes=5), numvalues=9
        )
        return before, await client.read_values(nodes), [each.Value.Value for each in history]

    assert while_serving(read_twice) == ([1, 0, 0, 0], [1, 1, 1, 1], [None, 0, 1])
