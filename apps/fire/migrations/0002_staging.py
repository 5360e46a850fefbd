from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fire", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="staging",
            field=models.UUIDField(db_index=True, editable=False, null=True),
        ),
    ]
