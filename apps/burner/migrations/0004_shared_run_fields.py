import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("burner", "0003_standard_names"),
        ("datasets", "0003_fill_provenance"),
        ("registry", "0004_standard_names"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="dataset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="%(app_label)s_runs",
                to="datasets.dataset",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(app_label)s_runs",
                to="registry.modelversion",
            ),
        ),
    ]
