from typing import Any

from django.db import migrations


def mark_replay_clips(apps: Any, schema_editor: Any) -> None:
    """Such a clip does not show its burner at its own time. Which footage it shows is unknown."""
    database = schema_editor.connection.alias
    alarms = apps.get_model("monitoring", "Alarm").objects.using(database)
    recordings = apps.get_model("datasets", "Recording").objects.using(database)
    recordings.filter(pk__in=alarms.filter(replay=True).values("clip")).update(replay_offset_s=0)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_footage_and_lag"),
        ("monitoring", "0008_unique_destination_keys"),
    ]

    operations = [migrations.RunPython(mark_replay_clips, migrations.RunPython.noop)]
