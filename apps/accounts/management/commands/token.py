from argparse import ArgumentParser
from typing import Any

from apps.accounts import tokens
from apps.accounts.models import Token
from apps.core import command
from ml.errors import InputError

HEADINGS = ("Name", "Role", "Made by", "Expires")


class Command(command.Command):
    help = 'Manage the tokens of the REST API. Send one as "Authorization: Bearer TOKEN".'
    creating_actions = ("create",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, dest="action")
        create = actions.add_parser("create", help="make a token, and print it once")
        create.add_argument("name", help="a name for the program that will use the token")
        create.add_argument("--role", choices=list(map(str, tokens.TOKEN_ROLES)), default="viewer")
        create.add_argument(
            "--days", type=int, help="days until the token expires (default: never)"
        )
        actions.add_parser("list", help="show each token that is not revoked")
        actions.add_parser("revoke", help="stop a token working").add_argument("name")

    def handle(self, *, action: str, name: str = "", **options: Any) -> str:
        if action == "create":
            return tokens.create_token(name=name, role=options["role"], days=options["days"])
        if action == "list":
            return command.table([HEADINGS, *map(_row, tokens.unrevoked_tokens())])
        if (token := tokens.find_token(name)) is None:
            raise InputError(f'There is no token "{name}". `flameweb token list` shows them.')
        tokens.revoke_token(token, by=None)
        return f"Revoked the token {token}."


def _row(token: Token) -> tuple[str, ...]:
    maker = str(token.made_by or "command line")
    if token.made_by and not token.made_by.is_active:
        maker += " (locked out)"
    expiry = f"{token.expires_at:%Y-%m-%d %H:%M} UTC" if token.expires_at else "never"
    return str(token), token.account.role, maker, expiry + " (expired)" * token.has_expired
