from itertools import count
from typing import Any

from django.db import migrations

from apps.core.encryption import encrypt
from apps.monitoring.models.addresses import without_secrets


def encrypt_addresses(apps: Any, editor: Any) -> None:
    for model in ("Camera", "Destination"):
        for row in apps.get_model("monitoring", model).objects.using(editor.connection.alias):
            row.shown_address = without_secrets(row.address)
            if row.shown_address != row.address:
                row.encrypted_address = encrypt(row.address)
            if model == "Destination" and row.address.startswith("http"):
                row.encrypted_secret = encrypt(row.secret)
            row.save()


def hand_models_to_burners(apps: Any, editor: Any) -> None:
    """A camera's alias becomes its burner's. A pinned version counts only if there is no other."""
    cameras, aliases, postings, promotions, entries = (
        apps.get_model(name).objects.using(editor.connection.alias)
        for name in (
            "monitoring.Camera",
            "registry.Alias",
            "registry.Posting",
            "registry.Promotion",
            "accounts.AuditEntry",
        )
    )
    for camera in cameras.filter(burner__isnull=False, replay=None):
        burner, posting = camera.burner, postings.filter(burner=camera.burner).first()
        alias = camera.alias or (posting.alias if posting else None)
        if alias is None:
            stem = burner.name.replace(":", " ").replace("@", " ").strip()[:95]
            names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
            name = next(n for n in names if not aliases.filter(kind="burner", name=n).exists())
            alias = aliases.create(kind="burner", name=name, version=camera.pinned)
            promotions.create(alias=alias, version=camera.pinned, rollback=False)
        if not (posting and posting.alias == camera.alias):
            postings.update_or_create(burner=burner, defaults={"alias": alias})
            version = f"{alias.version.name} v{alias.version.number}"
            entries.create(
                topic="promotion",
                text=f"On upgrading, gave {burner.name} and its camera one model: "
                f"{alias.name}@production, which is {version}.",
            )
        cameras.filter(pk=camera.pk).update(alias=None, pinned=None)


def give_replays_their_own_history(apps: Any, editor: Any) -> None:
    """A replay's tags were read from its burner's history. They keep the values that they had."""
    cameras = apps.get_model("monitoring", "Camera").objects.using(editor.connection.alias)
    columns = 'start_s, first_serial, last_serial, "values"'
    for camera in cameras.filter(burner__isnull=False, replay__isnull=False):
        own = f"camera.{camera.key}"
        editor.execute(
            f"INSERT INTO monitoring_block (series, {columns}) SELECT %s, {columns} "
            "FROM monitoring_block WHERE series = %s AND start_s NOT IN "
            "(SELECT start_s FROM monitoring_block WHERE series = %s)",
            [own, f"burner.{camera.burner.key}", own],
        )


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0002_encrypted_addresses_and_indexes")]

    operations = [
        migrations.RunPython(encrypt_addresses),
        migrations.RunPython(hand_models_to_burners),
        migrations.RunPython(give_replays_their_own_history),
    ]
