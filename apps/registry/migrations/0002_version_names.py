from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="VersionName",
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
                        choices=[("burner", "Burner state"), ("fire", "Fire detection")],
                        max_length=8,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("number", models.PositiveIntegerField(null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="modelversion",
            name="numbered",
        ),
        migrations.AddField(
            model_name="modelversion",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
        migrations.AddConstraint(
            model_name="versionname",
            constraint=models.UniqueConstraint(
                fields=("kind", "name", "number"), name="numbered_once"
            ),
        ),
    ]
