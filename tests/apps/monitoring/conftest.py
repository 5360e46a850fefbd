import pytest
from aiosmtpd.controller import Controller

from tests.peers import free_port


@pytest.fixture
def add(engineer):
    def destination(address, **fields):
        fields = {"name": "Control room", "address": address, "lowest_priority": 4} | fields
        return engineer.post("/live/alarms/settings/", fields)

    return destination


class Inbox(list):
    def __init__(self):
        self.refusals = {}

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos += [address] * (address not in self.refusals)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(envelope)
        return "250 OK"


@pytest.fixture
def inbox(settings):
    """What a real mail server has taken. Its `refusals` are its answers to some recipients."""
    server = Controller(mail := Inbox(), hostname="127.0.0.1", port=free_port())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    server.start()
    yield mail
    server.stop()
