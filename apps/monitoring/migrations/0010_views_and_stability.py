import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0009_mark_replay_clips"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="destination",
            name="skips_maintenance",
            field=models.BooleanField(
                default=False, verbose_name="leave out camera maintenance alarms"
            ),
        ),
        migrations.AddField(
            model_name="flag",
            name="assumed",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="kind",
            field=models.CharField(
                choices=[
                    ("unstable", "Unstable flame"),
                    ("semi_stable", "Semi-stable for too long"),
                    ("fire", "Fire"),
                    ("possible_fire", "Possible fire"),
                    ("low_stability", "Low stability"),
                    ("camera_lost", "No signal"),
                    ("maintenance", "Camera needs maintenance"),
                    ("not_delivered", "Alarms not delivered"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="delay",
            name="kind",
            field=models.CharField(
                choices=[
                    ("unstable", "Unstable flame"),
                    ("semi_stable", "Semi-stable for too long"),
                    ("fire", "Fire"),
                    ("possible_fire", "Possible fire"),
                    ("low_stability", "Low stability"),
                    ("camera_lost", "No signal"),
                    ("maintenance", "Camera needs maintenance"),
                    ("not_delivered", "Alarms not delivered"),
                ],
                max_length=16,
                primary_key=True,
                serialize=False,
            ),
        ),
        migrations.AlterField(
            model_name="shelf",
            name="kind",
            field=models.CharField(
                choices=[
                    ("unstable", "Unstable flame"),
                    ("semi_stable", "Semi-stable for too long"),
                    ("fire", "Fire"),
                    ("possible_fire", "Possible fire"),
                    ("low_stability", "Low stability"),
                    ("camera_lost", "No signal"),
                    ("maintenance", "Camera needs maintenance"),
                    ("not_delivered", "Alarms not delivered"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="AcceptedView",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("region_and_masks", models.JSONField()),
                ("arrays", models.BinaryField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "camera",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="accepted_view",
                        to="monitoring.camera",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ViewRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("despite", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "camera",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="view_request",
                        to="monitoring.camera",
                    ),
                ),
            ],
        ),
    ]
