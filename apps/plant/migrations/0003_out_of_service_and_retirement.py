from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0002_demo_and_plausible_range"),
    ]

    operations = [
        migrations.AddField(
            model_name="burner",
            name="out_of_service_reason",
            field=models.CharField(blank=True, editable=False, max_length=200),
        ),
        migrations.AddField(
            model_name="burner",
            name="out_of_service_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="burner",
            name="retired_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
