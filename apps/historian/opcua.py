"""The tags as a read-only OPC UA server."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from asyncua import Node, Server, ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.history import HistoryDict
from asyncua.server.user_managers import UserManager
from django.db import DatabaseError, connection

from apps.accounts.tokens import account_of, valid_tokens
from apps.historian import queries
from apps.historian.certificates import services as certificates
from apps.historian.certificates.certificate import Certificate, KeyPair
from apps.historian.models import OpcUaServer
from apps.historian.tags import Tag, all_tags
from apps.jobs import heartbeat

logger = logging.getLogger(__name__)

T = TypeVar("T")

NAMESPACE = "urn:flameweb:tags"
REFRESH_S, DATABASE_TIMEOUT_S = 0.25, 3
METADATA_FIELDS = ("model", "origin")
"""Fields that an OPC UA value cannot carry, so each object offers them as separate variables."""
STATUS = {
    "good": ua.StatusCodes.Good,
    "uncertain": ua.StatusCodes.Uncertain,
    "bad": ua.StatusCodes.BadNoCommunication,
}


async def serve(endpoint: str) -> None:
    while True:
        pair = await sync_to_async(certificates.pair_to_present)()
        for warning in (await sync_to_async(certificates.require_status)()).warnings:
            logger.warning("%s See System, Historians.", warning)
        await _serve_until_renewed(endpoint, pair)
        logger.warning("The certificate has been renewed, so the OPC UA server starts again.")


async def _serve_until_renewed(endpoint: str, pair: KeyPair) -> None:
    server = await _secure_server(endpoint, pair)
    space = AddressSpace(server, await server.register_namespace(NAMESPACE))
    server.iserver.history_manager.set_storage(History(space))
    await space.refresh()
    async with server:
        await sync_to_async(heartbeat.start_heartbeat)(
            OpcUaServer.ROLE, stop=(done := threading.Event())
        )
        try:
            while not await _is_renewed(pair.certificate):
                await asyncio.sleep(REFRESH_S)
                await space.refresh()
                await _end_revoked_sessions(server)
        finally:
            done.set()


async def _is_renewed(certificate: Certificate) -> bool:
    with suppress(DatabaseError, TimeoutError):
        return await _from_database(lambda: certificates.is_renewed(certificate))
    return False


async def _secure_server(endpoint: str, pair: KeyPair) -> Server:
    server = Server(user_manager=TokenUserManager())
    await server.init()
    server.set_endpoint(endpoint)
    server.set_server_name("FlameWeb")
    await server.set_application_uri(pair.certificate.application_uri)
    await server.load_certificate(pair.certificate.der)
    await server.load_private_key(pair.key_pem.encode(), format="pem")
    server.set_security_policy(
        [
            ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
            ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
        ]
    )
    server.set_identity_tokens([ua.UserNameIdentityToken])
    return server


class TokenUserManager(UserManager):  # type: ignore[misc]
    """The password is an API token, under any user name."""

    async def get_user(
        self,
        iserver: Any,
        username: str | None = None,
        password: str | None = None,
        certificate: Any = None,
    ) -> User | None:
        # A channel with no certificate is an unencrypted one, which is open only for discovery.
        account = certificate and await _from_database(lambda: account_of(password or ""))
        return User(UserRole.User, account.username) if account else None


async def _end_revoked_sessions(server: Server) -> None:
    """Close the sessions and subscriptions of tokens that were revoked or have expired.

    This is skipped while the database is down, when every tag reads as bad anyway.
    """
    sessions = [each for each in server.iserver._external_sessions.values() if each.is_activated()]
    if not sessions:
        return
    with suppress(DatabaseError, TimeoutError):
        names = valid_tokens().values_list("account__username", flat=True)
        allowed = await _from_database(lambda: set(names))
        for session in sessions:
            if session.user.name not in allowed:
                await session.close_session(delete_subs=True)


class AddressSpace:
    """An object for each burner and camera, with a variable for each tag under the tag's name."""

    def __init__(self, server: Server, namespace: int) -> None:
        self._server, self._namespace = server, namespace
        self._owners: dict[str, Node] = {}
        self._shown: dict[str, object] = {}
        self.tags: dict[str, Tag] = {}

    async def refresh(self) -> None:
        try:
            tags = await _from_database(all_tags)
            rows = await _from_database(lambda: queries.rows(queries.latest(tags)))
        except (DatabaseError, TimeoutError):
            tags, rows = [], []
        for tag in tags:
            if tag.name not in self.tags:
                await self._add(tag)
            self.tags[tag.name] = tag
        current = {row["tag"]: row for row in rows}
        for name, tag in self.tags.items():
            # A tag that is gone, or cannot be read, must not keep its last state.
            row = current.get(name) or {"value": None, "quality": "bad", "time": None}
            shown = (
                row
                if row["quality"] != "bad" and row.get("origin")
                else (row["value"], row["quality"])
            )
            if self._shown.get(name) != shown:
                self._shown[name] = shown
                await self._server.write_attribute_value(self._id(name), data_value(tag, row))
                if tag.measure.name == "state":
                    await self._describe(tag.owner, row)

    async def _describe(self, owner: str, row: queries.Row) -> None:
        for field in METADATA_FIELDS:
            text = ua.Variant(row.get(field) or "", ua.VariantType.String)
            value = ua.DataValue(text, SourceTimestamp=datetime.now(UTC))
            await self._server.write_attribute_value(self._id(f"{owner}.{field}"), value)

    async def _add(self, tag: Tag) -> None:
        if tag.owner not in self._owners:
            browse_name = ua.QualifiedName(tag.owner, self._namespace)
            objects = self._server.nodes.objects
            self._owners[tag.owner] = await objects.add_object(self._id(tag.owner), browse_name)
            for field in METADATA_FIELDS:
                name = ua.QualifiedName(field, self._namespace)
                await self._owners[tag.owner].add_variable(
                    self._id(f"{tag.owner}.{field}"), name, ""
                )
        measure = tag.measure
        variable = await self._owners[tag.owner].add_variable(
            self._id(tag.name), ua.QualifiedName(measure.name, self._namespace), _variant(tag, 0)
        )
        description = ua.DataValue(ua.Variant(ua.LocalizedText(measure.description)))
        await variable.write_attribute(ua.AttributeIds.Description, description)
        await variable.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(ua.Variant(True)))
        for level in (ua.AttributeIds.AccessLevel, ua.AttributeIds.UserAccessLevel):
            await variable.set_attr_bit(level, ua.AccessLevel.HistoryRead)
        if measure.states:
            names = [ua.LocalizedText(name) for name in measure.states]
            await variable.add_property(
                self._id(f"{tag.name}.names"), ua.QualifiedName("EnumStrings"), names
            )

    def _id(self, name: str) -> ua.NodeId:
        return ua.NodeId(ua.String(name), ua.Int16(self._namespace))


class History(HistoryDict):  # type: ignore[misc]
    """Raw history is the `recorded` query, read from the database."""

    def __init__(self, space: AddressSpace) -> None:
        super().__init__()
        self._space = space

    async def read_node_history(
        self, node_id: ua.NodeId, start: datetime | None, end: datetime | None, nb_values: int
    ) -> tuple[list[ua.DataValue], datetime | None]:
        if (tag := self._space.tags.get(str(node_id.Identifier))) is None:
            return [], None
        limit = min(
            nb_values or self.max_history_data_response_size, self.max_history_data_response_size
        )
        # A time that is left out arrives as 1601.
        start_s, end_s = (
            int(at.timestamp()) if at and at.year >= 1970 else None for at in (start, end)
        )
        if start_s is None or (end_s is not None and end_s < start_s):
            newest_s = start_s or end_s or int(time.time())
            oldest_s = max(end_s if start_s and end_s else 0, newest_s - queries.DAY_S)
            rows = (await self._recorded(tag, oldest_s, newest_s, queries.DAY_S + 1)).rows[::-1]
            continuation = rows[limit]["time"] if len(rows) > limit and start_s else None
            return [
                data_value(tag, row) for row in rows[:limit]
            ], continuation and datetime.fromisoformat(continuation)
        page = await self._recorded(tag, start_s, end_s or int(time.time()), limit)
        following = datetime.fromtimestamp(page.resume[1], UTC) if page.resume else None
        return [data_value(tag, row) for row in page.rows], following

    async def _recorded(self, tag: Tag, start_s: int, end_s: int, limit: int) -> queries.Page:
        return await _from_database(
            lambda: queries.over_time(
                [tag], start_s, end_s + 1, every_s=None, limit=limit, resume=None
            )
        )


def data_value(tag: Tag, row: queries.Row) -> ua.DataValue:
    now, replayed = datetime.now(UTC), row.get("origin") == "replay" and row["quality"] == "good"
    return ua.DataValue(
        Value=_variant(tag, row["value"] or 0) if row["quality"] != "bad" else ua.Variant(),
        StatusCode=ua.StatusCode(
            ua.StatusCodes.UncertainSimulatedValue if replayed else STATUS[row["quality"]]
        ),
        SourceTimestamp=datetime.fromisoformat(row["time"]) if row["time"] else now,
        ServerTimestamp=now,
    )


def _variant(tag: Tag, value: float) -> ua.Variant:
    if tag.measure.states:
        return ua.Variant(int(value), ua.VariantType.Int32)
    return ua.Variant(float(value), ua.VariantType.Double)


async def _from_database(read: Callable[[], T]) -> T:
    def reconnecting() -> T:
        try:
            return read()
        except DatabaseError:
            connection.close()
            raise

    return await asyncio.wait_for(asyncio.shield(sync_to_async(reconnecting)()), DATABASE_TIMEOUT_S)
