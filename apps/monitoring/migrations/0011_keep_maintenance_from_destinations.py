from typing import Any

from django.db import migrations


def skip_maintenance(apps: Any, schema_editor: Any) -> None:
    """Nobody chose to send these alarms to the destinations that exist already."""
    destinations = apps.get_model("monitoring", "Destination").objects
    destinations.using(schema_editor.connection.alias).update(skips_maintenance=True)


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0010_views_and_stability")]

    operations = [migrations.RunPython(skip_maintenance, migrations.RunPython.noop)]
