from argparse import ArgumentParser
from typing import Any

from apps.accounts import command
from apps.accounts.services import TOKEN_ROLES, create_token


class Command(command.Command):
    help = 'Make a token for the REST API. Send it as "Authorization: Bearer TOKEN".'

    def add_arguments(self, parser: ArgumentParser) -> None:
        create = parser.add_subparsers(required=True, dest="action").add_parser("create")
        create.add_argument("name", help="what will use the token")
        create.add_argument("--role", choices=list(map(str, TOKEN_ROLES)), default="viewer")
        create.add_argument("--days", type=int, help="until it expires (default: never)")

    def handle(self, *, name: str, role: str, days: int | None, **_: Any) -> str:
        return create_token(name=name, role=role, days=days)
