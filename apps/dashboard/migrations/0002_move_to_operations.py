"""Both tables go to `operations`, with their rows."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0001_initial")]

    operations = [
        migrations.AlterModelTable("Retention", "operations_retention"),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("Backup"), migrations.DeleteModel("Retention")]
        ),
    ]
