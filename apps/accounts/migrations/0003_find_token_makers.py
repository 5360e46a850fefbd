from datetime import timedelta
from itertools import count
from typing import Any

from django.db import migrations


def find_makers_and_number_names(apps: Any, editor: Any) -> None:
    """The audit trail says who made each token. A name that is in use twice gets a number."""
    database = editor.connection.alias
    entries = apps.get_model("accounts", "AuditEntry").objects.using(database).order_by("pk")
    tokens = apps.get_model("accounts", "Token").objects.using(database).order_by("pk")
    taken, seen = {token.account.first_name.casefold() for token in tokens}, set()
    for token in tokens:
        account, name = token.account, token.account.first_name
        made = entries.filter(
            text=f"Made the token {name}, as {account.role}.",
            at__range=(token.created_at, token.created_at + timedelta(minutes=1)),
        )
        token.made_by_id = made.values_list("user", flat=True).first()
        token.save()
        if not account.is_active:
            continue
        if name.casefold() in seen:
            names = (f"{name} {number}" for number in count(2))
            account.first_name = next(each for each in names if each.casefold() not in taken)
            account.save()
        taken.add(account.first_name.casefold())
        seen.add(account.first_name.casefold())


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_token_makers")]

    operations = [migrations.RunPython(find_makers_and_number_names)]
