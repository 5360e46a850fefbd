from typing import Any

from django.db import migrations


def add_tables(apps: Any, schema_editor: Any) -> None:
    """Their empty `read_for_unit` has the scheduler read each log again, and fill its preview."""

    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    tables = {
        log.pk: rows("datasets", "TableFile").create(
            dataset_id=log.dataset_id,
            name=log.name,
            stored_id=log.stored_id,
            log=log,
            problem=log.problem,
            staging=log.staging,
        )
        for log in rows("datasets", "CoalLog").defer("outline")
    }
    for job in rows("jobs", "Job").filter(kind="datasets.read_log"):
        table = tables.get(job.arguments.pop("log"))
        job.kind, job.arguments["table"] = "datasets.read_table", table.pk if table else 0
        job.save(update_fields=["kind", "arguments"])


class Migration(migrations.Migration):
    dependencies = [("datasets", "0010_tables_and_name_patterns"), ("jobs", "0001_initial")]

    operations = [migrations.RunPython(add_tables)]
