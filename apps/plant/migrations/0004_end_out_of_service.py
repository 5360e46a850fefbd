from datetime import timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone


def give_it_an_end(apps: Any, editor: Any) -> None:
    burners = apps.get_model("plant", "Burner").objects.using(editor.connection.alias)
    burners.filter(out_of_service=True).update(
        out_of_service_until=timezone.now() + timedelta(days=7),
        out_of_service_reason="It was out of service, with no end, when FlameWeb was upgraded.",
    )


class Migration(migrations.Migration):
    dependencies = [("plant", "0003_out_of_service_and_retirement")]

    operations = [migrations.RunPython(give_it_an_end)]
