import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("plant", "0001_initial"),
        ("registry", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Camera",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("key", models.CharField(editable=False, max_length=70, unique=True)),
                ("address", models.TextField(blank=True)),
                ("enabled", models.BooleanField(default=True, verbose_name="watch it")),
                (
                    "keep_days",
                    models.PositiveSmallIntegerField(
                        default=14,
                        validators=[django.core.validators.MaxValueValidator(3650)],
                        verbose_name="keep unlabelled pictures for (days)",
                    ),
                ),
                (
                    "finds_freezes",
                    models.BooleanField(
                        default=True,
                        verbose_name="for fire, take a picture with no noise as frozen",
                    ),
                ),
                ("tested", models.TextField(blank=True)),
                ("test_picture", models.BinaryField(null=True)),
                ("owner", models.CharField(blank=True, max_length=200)),
                ("owned_until", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "alias",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cameras",
                        to="registry.alias",
                    ),
                ),
                (
                    "burner",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="camera",
                        to="plant.burner",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "pinned",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "replay",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.recording",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Counter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("serial", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Delay",
            fields=[
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("unstable", "Unstable flame"),
                            ("semi_stable", "Semi-stable for too long"),
                            ("fire", "Fire"),
                            ("possible_fire", "Possible fire"),
                            ("camera_lost", "Camera lost"),
                        ],
                        max_length=16,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("on_s", models.PositiveIntegerField()),
                ("off_s", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("address", models.TextField()),
                ("secret", models.CharField(editable=False, max_length=64)),
                (
                    "lowest_priority",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Critical"), (2, "High"), (3, "Medium"), (4, "Low")], default=4
                    ),
                ),
                (
                    "replays",
                    models.BooleanField(
                        default=False, verbose_name="also send alarms from replays"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Alarm",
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
                        choices=[
                            ("unstable", "Unstable flame"),
                            ("semi_stable", "Semi-stable for too long"),
                            ("fire", "Fire"),
                            ("possible_fire", "Possible fire"),
                            ("camera_lost", "Camera lost"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Critical"), (2, "High"), (3, "Medium"), (4, "Low")]
                    ),
                ),
                ("replay", models.BooleanField()),
                ("raised_at", models.DateTimeField()),
                ("cleared_at", models.DateTimeField(null=True)),
                ("acknowledged", models.BooleanField(default=False)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("real", "Real"),
                            ("false", "False"),
                            ("false_semi_stable", "False: the flame was semi-stable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("still", models.BinaryField(null=True)),
                (
                    "clip",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.recording",
                    ),
                ),
                (
                    "judged_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "picture",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alarms",
                        to="datasets.picture",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alarms",
                        to="monitoring.camera",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="AlarmEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("raised", "Raised"),
                            ("escalated", "Escalated"),
                            ("lowered", "Lowered"),
                            ("acknowledged", "Acknowledged"),
                            ("shelved", "Shelved"),
                            ("unshelved", "Unshelved"),
                            ("cleared", "Cleared"),
                            ("judged", "Judged"),
                        ],
                        max_length=12,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "alarm",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="monitoring.alarm",
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("series", models.CharField(max_length=80)),
                ("start_s", models.BigIntegerField()),
                ("first_serial", models.BigIntegerField()),
                ("last_serial", models.BigIntegerField(db_index=True)),
                ("values", models.BinaryField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["first_serial"], name="monitoring__first_s_3507cf_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("series", "start_s"), name="one_block")
                ],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "camera",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reading",
                        serialize=False,
                        to="monitoring.camera",
                    ),
                ),
                ("second", models.BigIntegerField(default=0)),
                ("monitored_s", models.BigIntegerField(default=0)),
                ("value", models.BinaryField(default=b"")),
                ("problem", models.TextField(blank=True)),
                ("timers", models.JSONField(default=dict)),
                ("pictured_s", models.BigIntegerField(default=0)),
                ("picture", models.BinaryField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="CoalSample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time_s", models.FloatField()),
                ("rate", models.FloatField(null=True)),
                (
                    "burner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="plant.burner",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(blank=True, max_length=40)),
                ("message", models.JSONField()),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "event",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="monitoring.alarmevent",
                    ),
                ),
                (
                    "destination",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="monitoring.destination",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Shelf",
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
                        choices=[
                            ("unstable", "Unstable flame"),
                            ("semi_stable", "Semi-stable for too long"),
                            ("fire", "Fire"),
                            ("possible_fire", "Possible fire"),
                            ("camera_lost", "Camera lost"),
                        ],
                        max_length=16,
                    ),
                ),
                ("until", models.DateTimeField()),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shelves",
                        to="monitoring.camera",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(("acknowledged", False)), fields=["id"], name="unacknowledged"
            ),
        ),
        migrations.AddConstraint(
            model_name="alarm",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)),
                fields=("camera", "kind"),
                name="one_active",
            ),
        ),
        migrations.AddConstraint(
            model_name="coalsample",
            constraint=models.UniqueConstraint(fields=("burner", "time_s"), name="one_sample"),
        ),
        migrations.AddConstraint(
            model_name="shelf",
            constraint=models.UniqueConstraint(fields=("camera", "kind"), name="one_shelf"),
        ),
    ]
