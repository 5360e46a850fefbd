import django.db.models.deletion
from django.db import migrations, models

import apps.plant.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Mill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(default=apps.plant.models.machine_time_zone, max_length=64),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Burner",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("key", models.CharField(editable=False, max_length=70, unique=True)),
                (
                    "unit",
                    models.CharField(default="t/h", max_length=16, verbose_name="coal-rate unit"),
                ),
                (
                    "semi_stable_from",
                    models.FloatField(default=27.0, verbose_name="semi-stable from"),
                ),
                ("stable_from", models.FloatField(default=53.0)),
                ("out_of_service", models.BooleanField(default=False, editable=False)),
                ("drawn_view", models.JSONField(default=dict, editable=False)),
                (
                    "mill",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="burners",
                        to="plant.mill",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("semi_stable_from__lt", models.F("stable_from"))),
                        name="bands_in_order",
                        violation_error_message="The stable band must begin above the semi-stable one.",
                    )
                ],
            },
        ),
    ]
