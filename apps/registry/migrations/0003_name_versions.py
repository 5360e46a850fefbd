import re
from typing import Any

from django.core.management.color import no_style
from django.db import migrations

DELETION = re.compile(r"Deleted the model version (.+) v(\d+)\.", re.DOTALL)


def name_versions(apps: Any, editor: Any) -> None:
    """Also use up the numbers and ids of deleted versions, which the audit trail and jobs tell."""
    database, name_model = editor.connection.alias, apps.get_model("registry", "VersionName")
    names = name_model.objects.using(database)
    versions = apps.get_model("registry", "ModelVersion").objects.using(database)
    names.bulk_create(name_model(**row) for row in versions.values("id", "kind", "name", "number"))

    results = apps.get_model("jobs", "Job").objects.using(database).values_list("result", flat=True)
    ids = [*names.values_list("pk", flat=True), *(each.get("version", 0) for each in results)]
    last_id = max(ids, default=0)
    entries = apps.get_model("accounts", "AuditEntry").objects.using(database)
    for text in entries.filter(topic="deletion").values_list("text", flat=True):
        if deleted := DELETION.fullmatch(text):
            for kind in ("burner", "fire"):  # the entry does not say which
                fields = {"kind": kind, "name": deleted[1], "number": int(deleted[2])}
                if not names.filter(**fields).exists():
                    names.create(pk=(last_id := last_id + 1), **fields)
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), [name_model]):
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("registry", "0002_version_names")]

    operations = [migrations.RunPython(name_versions)]
