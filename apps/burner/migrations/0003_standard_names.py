from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("burner", "0002_publication_and_staging")]

    operations = [migrations.RenameField("StateBlock", "verdicts", "predictions")]
