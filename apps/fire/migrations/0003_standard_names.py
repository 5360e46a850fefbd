import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("fire", "0002_staging"), ("registry", "0004_standard_names")]

    operations = [
        migrations.RemoveIndex("Decision", "fire_decisi_run_id_67a5e3_idx"),
        migrations.RemoveIndex("Decision", "fire_decisi_run_id_8200c2_idx"),
        migrations.RemoveIndex("Decision", "fire_decisi_run_id_1ed702_idx"),
        migrations.RemoveConstraint("Explanation", "one_of_each_sight"),
        migrations.RenameModel("Meeting", "ModelDataset"),
        migrations.RenameModel("Hold", "ReviewLease"),
        migrations.RenameField("Decision", "usefulness", "review_priority"),
        migrations.RenameField("Decision", "likeness", "embedding_hash"),
        migrations.RenameField("Explanation", "sight", "kind"),
        migrations.CreateModel(
            name="InferenceRequest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("expires_at", models.DateTimeField()),
                ("result", models.JSONField(null=True)),
                ("image", models.BinaryField()),
            ],
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["run", "review_priority"], name="fire_decisi_run_id_a103bb_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["run", "domain", "review_priority"], name="fire_decisi_run_id_ef4984_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["run", "audit", "review_priority"], name="fire_decisi_run_id_2f6628_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="explanation",
            constraint=models.UniqueConstraint(
                fields=("decision", "kind"), name="one_of_each_kind"
            ),
        ),
        migrations.AddField(
            model_name="inferencerequest",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="registry.modelversion",
            ),
        ),
    ]
