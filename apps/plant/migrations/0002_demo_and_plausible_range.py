from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="burner",
            name="demo",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="burner",
            name="plausible_from",
            field=models.FloatField(blank=True, null=True, verbose_name="lowest plausible rate"),
        ),
        migrations.AddField(
            model_name="burner",
            name="plausible_to",
            field=models.FloatField(blank=True, null=True, verbose_name="highest plausible rate"),
        ),
    ]
