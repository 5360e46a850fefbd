from typing import Any

from django.db import migrations

from apps.plant.keys import new_key

PRIORITIES = {"critical": 1, "high": 2, "medium": 3, "low": 4}


def give_destinations_keys(apps: Any, editor: Any) -> None:
    destinations = apps.get_model("monitoring", "Destination").objects.using(
        editor.connection.alias
    )
    for pk, name in list(destinations.order_by("pk").values_list("pk", "name")):
        destinations.filter(pk=pk).update(key=new_key(name, destinations))


def address_waiting_messages(apps: Any, editor: Any) -> None:
    """Each gets its priority, and an email gets a row for each of its recipients."""
    deliveries = apps.get_model("monitoring", "Delivery").objects.using(editor.connection.alias)
    for row in list(deliveries.exclude(due_at=None).select_related("destination").order_by("pk")):
        scheme, _, names = row.destination.shown_address.partition(":")
        row.priority = PRIORITIES[row.message.get("priority", "low")]
        for recipient in dict.fromkeys(names.split(",")) if scheme == "mailto" else [""]:
            row.recipient = recipient
            row.save()
            row.pk = None


def pin_existing_cameras(apps: Any, editor: Any) -> None:
    """An http camera may redirect to https."""
    cameras = apps.get_model("monitoring", "Camera").objects.using(editor.connection.alias)
    cameras.filter(shown_address__regex="^(rtsps|https?):").update(pins_first_certificate=True)


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0006_alarm_sources_and_camera_trust")]

    operations = [
        migrations.RunPython(give_destinations_keys),
        migrations.RunPython(address_waiting_messages),
        migrations.RunPython(pin_existing_cameras),
    ]
