from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0005_automatic_split")]

    operations = [migrations.AddField("vote", "in_first_pair", models.BooleanField(default=False))]
