import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0003_name_versions"),
        ("monitoring", "0008_unique_destination_keys"),
    ]

    operations = [
        migrations.RenameModel("Lesson", "TrainingSample"),
        migrations.RenameField("TrainingSample", "likeness", "embedding_hash"),
        migrations.RenameField("TrainingSample", "doubt", "p_wrong_label"),
        migrations.RenameModel("Posting", "BurnerAssignment"),
        migrations.AlterField(
            model_name="burnerassignment",
            name="alias",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="registry.alias",
            ),
        ),
        migrations.AlterField(
            model_name="burnerassignment",
            name="burner",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignment",
                to="plant.burner",
            ),
        ),
        migrations.AlterField(
            model_name="trainingsample",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="training_samples",
                to="registry.modelversion",
            ),
        ),
    ]
