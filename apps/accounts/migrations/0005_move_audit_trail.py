"""The audit trail's table goes to `core`, with its rows."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_unique_token_names"),
        # These two use the audit trail under its first name.
        ("monitoring", "0003_move_addresses_and_models"),
        ("registry", "0003_name_versions"),
    ]

    operations = [
        migrations.AlterModelTable("AuditEntry", "core_auditentry"),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("AuditEntry")]
        ),
    ]
