from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("historian", "0003_opcua_server"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Question",
        ),
    ]
