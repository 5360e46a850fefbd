import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("plant", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("size", models.PositiveBigIntegerField()),
                ("file", models.FileField(max_length=200, upload_to="")),
                ("stored_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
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
                ("name", models.CharField(max_length=200)),
                ("simulated", models.BooleanField(default=False)),
                ("kept_live", models.BooleanField(default=False)),
                ("test_only", models.BooleanField(default=False)),
                ("double_review", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "burner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="plant.burner",
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "import_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Picture",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("source", models.TextField(blank=True)),
                ("offset_s", models.FloatField(null=True)),
                ("taken_at", models.DateTimeField(null=True)),
                ("fingerprint", models.BigIntegerField()),
                ("group", models.PositiveIntegerField(default=0)),
                (
                    "split",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("train", "Train"),
                            ("validation", "Validation"),
                            ("test", "Test"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("fire", "Fire"),
                            ("non_fire", "Not fire"),
                            ("unclear", "Can't tell"),
                        ],
                        max_length=8,
                    ),
                ),
                ("agreed", models.BooleanField(default=False)),
                ("disputed", models.BooleanField(default=False)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pictures",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "labelled_by",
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
            name="LabelChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("fire", "Fire"),
                            ("non_fire", "Not fire"),
                            ("unclear", "Can't tell"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "replaced",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("fire", "Fire"),
                            ("non_fire", "Not fire"),
                            ("unclear", "Can't tell"),
                        ],
                        max_length=8,
                    ),
                ),
                ("batch", models.UUIDField(db_index=True, null=True)),
                ("undone", models.BooleanField(default=False)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("folder", "Folder"),
                            ("table", "Table"),
                            ("person", "Person"),
                            ("undo", "Undo"),
                        ],
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "replaced_author",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="label_history",
                        to="datasets.picture",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("start", models.DateTimeField(null=True)),
                ("duration_s", models.FloatField()),
                ("frames", models.PositiveIntegerField()),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("damaged", models.BooleanField(default=False)),
                ("assumed_rate", models.FloatField(null=True)),
                ("frame_rate", models.FloatField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="datasets.dataset",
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
                "ordering": [models.OrderBy(models.F("start"), nulls_last=True), "id"],
            },
        ),
        migrations.AddField(
            model_name="picture",
            name="recording",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pictures",
                to="datasets.recording",
            ),
        ),
        migrations.CreateModel(
            name="SkippedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("reason", models.TextField()),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skipped",
                        to="datasets.dataset",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SpanLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start_s", models.FloatField()),
                ("end_s", models.FloatField()),
                (
                    "state",
                    models.SmallIntegerField(
                        choices=[
                            (0, "Stable"),
                            (1, "Semi-stable"),
                            (2, "Unstable"),
                            (-1, "No label"),
                        ]
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("folder", "Folder"),
                            ("table", "Table"),
                            ("person", "Person"),
                            ("undo", "Undo"),
                        ],
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="span_labels",
                        to="datasets.recording",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="picture",
            name="stored",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="datasets.storedfile",
            ),
        ),
        migrations.CreateModel(
            name="CoalLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("tag", models.TextField(blank=True)),
                ("settings", models.JSONField(default=dict)),
                ("tags", models.JSONField(default=list)),
                ("summary", models.JSONField(default=dict)),
                ("outline", models.JSONField(default=list)),
                ("problem", models.TextField(blank=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="logs",
                        to="datasets.dataset",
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
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("size", models.PositiveBigIntegerField()),
                ("complete", models.BooleanField(default=False)),
                ("imported", models.BooleanField(default=False)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "stored",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="datasets.storedfile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "label",
                    models.CharField(
                        choices=[
                            ("fire", "Fire"),
                            ("non_fire", "Not fire"),
                            ("unclear", "Can't tell"),
                        ],
                        max_length=8,
                    ),
                ),
                ("batch", models.UUIDField(db_index=True)),
                ("withdrawn_by", models.UUIDField(db_index=True, null=True)),
                ("settled_by", models.UUIDField(db_index=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "picture",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="datasets.picture",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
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
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(
                fields=["dataset", "group", "offset_s", "label"],
                name="datasets_pi_dataset_f1f540_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(
                fields=["dataset", "label", "split"], name="datasets_pi_dataset_4894ca_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(
                fields=["dataset", "source", "label"], name="datasets_pi_dataset_546251_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(
                condition=models.Q(("disputed", True)), fields=["dataset"], name="disputed"
            ),
        ),
    ]
