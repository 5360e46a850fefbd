from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("historian", "0001_initial"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Publication",
        ),
    ]
