from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def fill_provenance(apps: Any, editor: Any) -> None:
    database = editor.connection.alias
    datasets, recordings, files, burners, jobs = (
        apps.get_model(name).objects.using(database)
        for name in (
            "datasets.Dataset",
            "datasets.Recording",
            "datasets.StoredFile",
            "plant.Burner",
            "jobs.Job",
        )
    )
    recordings.update(added_at=Subquery(files.filter(pk=OuterRef("stored")).values("stored_at")))
    # `burner classify` did not record whether it was given --burner.
    by_command = datasets.filter(kind="campaign", created_by=None, kept_live=False, simulated=False)
    by_command.filter(versions=None).update(burner_confirmed=False)

    demos = [job.arguments["dataset"] for job in jobs.filter(kind="dashboard.demo")]
    burners.filter(pk__in=datasets.filter(pk__in=demos).values("burner")).update(demo=True)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0002_staging_and_provenance"),
        ("plant", "0002_demo_and_plausible_range"),
        ("registry", "0001_initial"),
    ]

    operations = [migrations.RunPython(fill_provenance)]
