"""Handing one message to a webhook, a mail server or an MQTT broker."""

import base64
import hmac
import json
import secrets
import smtplib
import time
from collections.abc import Callable
from textwrap import shorten
from urllib.parse import unquote, urlsplit

import httpx2
from django.conf import settings
from django.core.mail import EmailMessage
from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from apps.core.encryption import UnreadableError
from apps.monitoring.models import Delivery
from ml.errors import os_error_text

TIMEOUT_S = 5
SECRET_PREFIX = "whsec_"
DEFAULT_TOPIC = "flameweb/alarms"


class SendError(Exception):
    """The text is shown on pages, so it must not hold an address, which may be secret."""

    def __init__(self, text: str, *, permanent: bool = False) -> None:
        super().__init__(text)
        self.permanent = permanent


class UnsupportedVersionError(SendError):
    pass


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def send(delivery: Delivery) -> None:
    try:
        SENDERS[urlsplit(delivery.destination.address).scheme](delivery)
    except UnreadableError as error:
        raise SendError(str(error)) from None
    except (TimeoutError, httpx2.TimeoutException):
        raise SendError("The destination did not answer in time.") from None
    except (httpx2.RemoteProtocolError, smtplib.SMTPServerDisconnected):
        raise SendError("The destination closed the connection without a proper answer.") from None
    except (OSError, httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise SendError(f"{os_error_text(error)}.") from None


def _webhook(delivery: Delivery) -> None:
    """Post a message, signed by the Standard Webhooks scheme. A redirect is not followed."""
    destination, message = delivery.destination, delivery.message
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
            raise SendError(f"The webhook answered with HTTP {response.status_code}.")


def _email(delivery: Delivery) -> None:
    if not settings.EMAIL_HOST:
        raise SendError("No mail server is set. Set FLAMEWEB_SMTP_URL.")
    message = delivery.message
    facts = [f"{name}: {value}" for name, value in message.items() if value is not None]
    priority = f" {message['priority']}" if "priority" in message else ""
    everyone = ", ".join(delivery.destination.recipients)
    try:
        EmailMessage(
            subject=" ".join(f"[FlameWeb{priority}] {message['text']}".split()),
            body="\n".join(facts),
            to=[delivery.recipient],
            headers={"Message-ID": f"<{message['id']}@flameweb>", "To": everyone},
        ).send()
    except smtplib.SMTPRecipientsRefused as error:
        code, words = next(iter(error.recipients.values()))
        # 530 means that the server wants a login. A setting can fix that, so keep retrying.
        raise SendError(_reply(code, words), permanent=code >= 500 and code != 530) from None
    except smtplib.SMTPResponseException as error:
        raise SendError(_reply(error.smtp_code, error.smtp_error)) from None


def _reply(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f'The mail server answered {code}, "{shorten(text.replace(chr(0), ""), 200)}".'


def _mqtt(delivery: Delivery) -> None:
    """Try MQTT 5, which reports whether the broker accepted the message, and then 3.1.1."""
    try:
        _publish(delivery, mqtt.MQTTv5)
    except UnsupportedVersionError:
        _publish(delivery, mqtt.MQTTv311)


def _publish(delivery: Delivery, version: MQTTProtocolVersion) -> None:
    address = urlsplit(delivery.destination.address)
    client = mqtt.Client(CallbackAPIVersion.VERSION2, protocol=version)
    answers: list[ReasonCode] = []
    client.on_connect = client.on_publish = lambda *given: answers.append(given[3])
    if address.username:
        client.username_pw_set(unquote(address.username), unquote(address.password or ""))
    if secure := address.scheme == "mqtts":
        client.tls_set()
    client.connect(address.hostname or "", address.port or (8883 if secure else 1883))
    try:
        # Some older brokers hang up on a version that they do not know.
        if (answer := _answer(client, answers)) is None or answer == "Unsupported protocol version":
            raise UnsupportedVersionError("The broker closed the connection.")
        if not answer.is_failure:
            topic = unquote(address.path.removeprefix("/")) or DEFAULT_TOPIC
            client.publish(topic, json.dumps(delivery.message), qos=1)
            answer = _answer(client, answers)
        if answer is None:
            raise SendError("The broker closed the connection.")
        if answer.is_failure:
            raise SendError(f'The broker answered "{answer}".')
    finally:
        client.disconnect()


def _answer(client: mqtt.Client, answers: list[ReasonCode]) -> ReasonCode | None:
    """The broker's next reason code, or None if it closes the connection first."""
    deadline = time.monotonic() + TIMEOUT_S
    while not answers and not client.loop(0.1):
        if time.monotonic() > deadline:
            raise SendError("The broker did not answer in time.")
    return answers.pop() if answers else None


SENDERS: dict[str, Callable[[Delivery], None]] = {
    "https": _webhook,
    "http": _webhook,
    "mailto": _email,
    "mqtts": _mqtt,
    "mqtt": _mqtt,
}
