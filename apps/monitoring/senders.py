"""Handing one message to a webhook, a mail server or an MQTT broker."""

import base64
import hmac
import json
import secrets
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx2
from django.conf import settings
from django.core.mail import EmailMessage
from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from apps.accounts.encryption import UnreadableError
from apps.monitoring.models import Destination

TIMEOUT_S = 5
SECRET_PREFIX = "whsec_"
DEFAULT_TOPIC = "flameweb/alarms"

Message = dict[str, Any]


class SendError(Exception):
    """Its text is shown in the pages, so it never holds an address."""


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def send(destination: Destination, message: Message) -> None:
    try:
        SENDERS[urlsplit(destination.address).scheme](destination, message)
    except UnreadableError as error:
        raise SendError(str(error)) from None
    except OSError as error:
        raise SendError(f"{error.strerror or type(error).__name__}.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise SendError(f"{type(error).__name__}.") from None


def _webhook(destination: Destination, message: Message) -> None:
    """Signed as the Standard Webhooks specification has it. A redirect is not followed."""
    body, now = json.dumps(message).encode(), str(int(time.time()))
    key = base64.b64decode(destination.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message['id']}.{now}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": message["id"],
        "Webhook-Timestamp": now,
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    request = {"content": body, "headers": headers, "timeout": TIMEOUT_S}
    with httpx2.stream("POST", destination.address, **request) as response:  # type: ignore[arg-type]
        if not response.is_success:
            raise SendError(f"It answered with HTTP {response.status_code}.")


def _email(destination: Destination, message: Message) -> None:
    if not settings.EMAIL_HOST:
        raise SendError("No mail server is set. Set FLAMEWEB_SMTP_URL.")
    facts = [f"{name}: {value}" for name, value in message.items() if value is not None]
    priority = f" {message['priority']}" if "priority" in message else ""
    EmailMessage(
        subject=" ".join(f"[FlameWeb{priority}] {message['text']}".split()),
        body="\n".join(facts),
        to=urlsplit(destination.address).path.split(","),
        headers={"Message-ID": f"<{message['id']}@flameweb>"},
    ).send()


def _mqtt(destination: Destination, message: Message) -> None:
    """It counts as sent once the broker has acknowledged it."""
    address, client = urlsplit(destination.address), mqtt.Client(CallbackAPIVersion.VERSION2)
    if address.username:
        client.username_pw_set(unquote(address.username), unquote(address.password or ""))
    if secure := address.scheme == "mqtts":
        client.tls_set()
    client.connect(address.hostname or "", address.port or (8883 if secure else 1883))
    try:
        topic = unquote(address.path.removeprefix("/")) or DEFAULT_TOPIC
        sent, deadline = (
            client.publish(topic, json.dumps(message), qos=1),
            time.monotonic() + TIMEOUT_S,
        )
        while not sent.is_published():
            if fault := client.loop(0.1):
                raise SendError(mqtt.error_string(fault))
            if time.monotonic() > deadline:
                raise SendError("The broker did not acknowledge it in time.")
    finally:
        client.disconnect()


SENDERS: dict[str, Callable[[Destination, Message], None]] = {
    "https": _webhook,
    "http": _webhook,
    "mailto": _email,
    "mqtts": _mqtt,
    "mqtt": _mqtt,
}
