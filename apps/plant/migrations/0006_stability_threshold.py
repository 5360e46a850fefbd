import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0005_remove_endless_out_of_service"),
    ]

    operations = [
        migrations.AddField(
            model_name="burner",
            name="stability_threshold",
            field=models.PositiveSmallIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100),
                ],
                verbose_name="low-stability alarm below",
            ),
        ),
    ]
