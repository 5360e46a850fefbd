import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("burner", "0001_initial"),
        ("datasets", "0002_staging_and_provenance"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="publication_note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.CreateModel(
            name="PendingPublication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.recording",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="burner.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
