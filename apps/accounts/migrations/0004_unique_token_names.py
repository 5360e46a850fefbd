import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_find_token_makers"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.AlterField(
            model_name="auditentry",
            name="topic",
            field=models.CharField(
                choices=[
                    ("label", "Labels"),
                    ("promotion", "Promotions"),
                    ("record", "Reprocessing"),
                    ("deletion", "Deletions"),
                    ("setting", "Settings"),
                    ("alarm", "Alarm actions"),
                    ("access", "Users and tokens"),
                ],
                db_index=True,
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("first_name"),
                condition=models.Q(("is_active", True), ("username__startswith", "token:")),
                name="one_token_a_name",
            ),
        ),
    ]
