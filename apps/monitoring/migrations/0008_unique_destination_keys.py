from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0007_fill_keys_recipients_and_trust")]

    operations = [
        migrations.AlterField(
            model_name="destination",
            name="key",
            field=models.CharField(editable=False, max_length=70, unique=True),
        )
    ]
