import uuid

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Staging",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("job_id", models.BigIntegerField(null=True)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("discarded", models.BooleanField(default=False)),
                ("started_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["started_at"],
            },
        ),
        migrations.RemoveIndex(
            model_name="picture",
            name="datasets_pi_dataset_f1f540_idx",
        ),
        migrations.RemoveIndex(
            model_name="picture",
            name="datasets_pi_dataset_546251_idx",
        ),
        migrations.AddField(
            model_name="coallog",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="dataset",
            name="burner_confirmed",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="dataset",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="labelchange",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="picture",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="recording",
            name="added_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="recording",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="skippedfile",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="spanlabel",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="metadata",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="import_staging",
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(
                fields=["dataset", "group", "offset_s"], name="datasets_pi_dataset_fca6c5_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(fields=["dataset", "source"], name="datasets_pi_dataset_b76e36_idx"),
        ),
    ]
