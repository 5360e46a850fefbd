from typing import Any

from django.db import migrations


def add_tables(apps: Any, schema_editor: Any) -> None:
    """Their empty `read_for_unit` has the scheduler read each log again, and fill its preview."""
    table_file = apps.get_model("datasets", "TableFile")
    tables = {
        log.pk: table_file.objects.create(
            dataset_id=log.dataset_id,
            name=log.name,
            stored_id=log.stored_id,
            log=log,
            problem=log.problem,
            staging=log.staging,
        )
        for log in apps.get_model("datasets", "CoalLog")._base_manager.defer("outline")
    }
    for job in apps.get_model("jobs", "Job")._base_manager.filter(kind="datasets.read_log"):
        table = tables.get(job.arguments.pop("log"))
        job.kind, job.arguments["table"] = "datasets.read_table", table.pk if table else 0
        job.save(update_fields=["kind", "arguments"])


class Migration(migrations.Migration):
    dependencies = [("datasets", "0010_tables_and_name_patterns"), ("jobs", "0001_initial")]

    operations = [migrations.RunPython(add_tables)]
