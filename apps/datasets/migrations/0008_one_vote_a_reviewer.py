from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0007_repair_votes")]

    operations = [
        migrations.AddConstraint(
            "vote",
            models.UniqueConstraint(
                fields=("picture", "reviewer"),
                condition=models.Q(withdrawn_by=None),
                name="one_vote_a_reviewer",
            ),
        )
    ]
