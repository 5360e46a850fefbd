import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0009_boxes_and_smoke"),
        ("plant", "0005_remove_endless_out_of_service"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="name_encoding",
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AddField(
            model_name="dataset",
            name="name_pattern",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.CreateModel(
            name="RememberedMapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("campaign", "Burner campaign"), ("images", "Image set")],
                        max_length=8,
                    ),
                ),
                ("headings", models.JSONField()),
                ("file_name", models.TextField()),
                ("mapping", models.JSONField()),
                ("tag", models.TextField(blank=True)),
                ("stated_unit", models.TextField(blank=True)),
                ("log_settings", models.JSONField(default=dict)),
                (
                    "burner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="plant.burner",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="TableFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("staging", models.UUIDField(db_index=True, editable=False, null=True)),
                ("name", models.TextField()),
                ("holds_labels", models.BooleanField(default=False)),
                ("mapping", models.JSONField(default=dict)),
                ("remembered_from", models.TextField(blank=True)),
                ("remembered_answers", models.JSONField(default=dict)),
                ("time_settings", models.JSONField(default=dict)),
                ("preview", models.JSONField(default=dict)),
                ("problem", models.TextField(blank=True)),
                ("read_for_unit", models.CharField(max_length=16, null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tables",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "log",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="table",
                        to="datasets.coallog",
                    ),
                ),
                (
                    "stored",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.storedfile",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="spanlabel",
            name="table",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="span_labels",
                to="datasets.tablefile",
            ),
        ),
    ]
