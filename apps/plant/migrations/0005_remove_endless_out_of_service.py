from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("plant", "0004_end_out_of_service")]

    operations = [migrations.RemoveField(model_name="burner", name="out_of_service")]
