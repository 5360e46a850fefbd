import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0008_one_vote_a_reviewer"),
    ]

    operations = [
        migrations.AddField(
            model_name="picture",
            name="smoke",
            field=models.BooleanField(null=True),
        ),
        migrations.CreateModel(
            name="Box",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("staging", models.UUIDField(db_index=True, editable=False, null=True)),
                (
                    "label",
                    models.CharField(choices=[("fire", "Fire"), ("smoke", "Smoke")], max_length=8),
                ),
                ("left", models.FloatField()),
                ("top", models.FloatField()),
                ("right", models.FloatField()),
                ("bottom", models.FloatField()),
                (
                    "picture",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="boxes",
                        to="datasets.picture",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "boxes",
                "ordering": ["id"],
            },
        ),
    ]
