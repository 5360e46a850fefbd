import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0002_staging_and_provenance"),
        ("monitoring", "0001_initial"),
        ("registry", "0003_name_versions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="alarm",
            name="unacknowledged",
        ),
        migrations.RemoveIndex(
            model_name="block",
            name="monitoring__first_s_3507cf_idx",
        ),
        migrations.AddField(
            model_name="camera",
            name="encrypted_address",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="camera",
            name="shown_address",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="destination",
            name="encrypted_address",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="destination",
            name="encrypted_secret",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="destination",
            name="shown_address",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="version",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="registry.versionname",
            ),
        ),
        migrations.AlterField(
            model_name="block",
            name="last_serial",
            field=models.BigIntegerField(),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(("cleared_at", None), ("acknowledged", False), _connector="OR"),
                fields=["priority", "-id"],
                name="standing",
            ),
        ),
        migrations.AddIndex(
            model_name="block",
            index=models.Index(fields=["series", "last_serial", "first_serial"], name="written"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["destination", "subject", "id"],
                name="waiting",
            ),
        ),
    ]
