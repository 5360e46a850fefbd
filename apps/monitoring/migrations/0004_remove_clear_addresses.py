from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0003_move_addresses_and_models")]

    operations = [
        migrations.RemoveField(model_name="camera", name="address"),
        migrations.RemoveField(model_name="destination", name="address"),
        migrations.RemoveField(model_name="destination", name="secret"),
    ]
