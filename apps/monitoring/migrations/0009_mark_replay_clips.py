from typing import Any

from django.db import migrations


def mark_replay_clips(apps: Any, schema_editor: Any) -> None:
    """Such a clip does not show its burner at its own time. Which footage it shows is unknown."""
    clips = apps.get_model("monitoring", "Alarm").objects.filter(replay=True).values("clip")
    apps.get_model("datasets", "Recording").objects.filter(pk__in=clips).update(replay_offset_s=0)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_footage_and_lag"),
        ("monitoring", "0008_unique_destination_keys"),
    ]

    operations = [migrations.RunPython(mark_replay_clips, migrations.RunPython.noop)]
