import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_fill_provenance"),
        ("monitoring", "0005_erase_clear_addresses"),
        ("plant", "0003_out_of_service_and_retirement"),
        ("registry", "0003_name_versions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("serial", models.BigIntegerField(primary_key=True, serialize=False)),
                ("series", models.CharField(max_length=90)),
                ("name", models.CharField(max_length=40)),
                ("value", models.BooleanField()),
                ("start_s", models.BigIntegerField()),
                ("end_s", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="alarm",
            name="standing",
        ),
        migrations.AddField(
            model_name="alarm",
            name="cause",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="alarm",
            name="destination",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="alarms",
                to="monitoring.destination",
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="fingerprint",
            field=models.CharField(blank=True, max_length=95),
        ),
        migrations.AddField(
            model_name="camera",
            name="login_choice",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="camera",
            name="next_login_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="camera",
            name="pins_first_certificate",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="camera",
            name="refusals",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="camera",
            name="retired_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="camera",
            name="untrusted_fingerprint",
            field=models.CharField(blank=True, max_length=95),
        ),
        migrations.AddField(
            model_name="delivery",
            name="priority",
            field=models.PositiveSmallIntegerField(
                choices=[(1, "Critical"), (2, "High"), (3, "Medium"), (4, "Low")], default=4
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="recipient",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="destination",
            name="failures",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="destination",
            name="key",
            field=models.CharField(default="", editable=False, max_length=70),
        ),
        migrations.AddField(
            model_name="shelf",
            name="destination",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="shelves",
                to="monitoring.destination",
            ),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="camera",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="alarms",
                to="monitoring.camera",
            ),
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
                    ("camera_lost", "No signal"),
                    ("not_delivered", "Alarms not delivered"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="camera",
            name="burner",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cameras",
                to="plant.burner",
            ),
        ),
        migrations.AlterField(
            model_name="camera",
            name="name",
            field=models.CharField(max_length=100),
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
                    ("camera_lost", "No signal"),
                    ("not_delivered", "Alarms not delivered"),
                ],
                max_length=16,
                primary_key=True,
                serialize=False,
            ),
        ),
        migrations.AlterField(
            model_name="shelf",
            name="camera",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="shelves",
                to="monitoring.camera",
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
                    ("camera_lost", "No signal"),
                    ("not_delivered", "Alarms not delivered"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(("acknowledged", False)),
                fields=["camera", "kind", "-id"],
                name="camera_unacknowledged",
            ),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(("acknowledged", False)),
                fields=["destination", "kind", "-id"],
                name="destination_unacknowledged",
            ),
        ),
        migrations.AddConstraint(
            model_name="alarm",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)),
                fields=("destination", "kind"),
                name="one_active_failure",
            ),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired_at", None)),
                fields=("name",),
                name="unique_name_in_use",
            ),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired_at", None)),
                fields=("burner",),
                name="unique_burner_in_use",
            ),
        ),
        migrations.AddConstraint(
            model_name="shelf",
            constraint=models.UniqueConstraint(
                fields=("destination", "kind"), name="one_failure_shelf"
            ),
        ),
        migrations.AddIndex(
            model_name="flag",
            index=models.Index(fields=["series", "name", "start_s"], name="flag_history"),
        ),
        migrations.AddConstraint(
            model_name="flag",
            constraint=models.UniqueConstraint(
                condition=models.Q(("end_s", None)), fields=("series", "name"), name="one_in_force"
            ),
        ),
    ]
