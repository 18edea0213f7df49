from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0014_lab_run_history"),
    ]

    operations = [
        migrations.AddField(
            model_name="listing",
            name="lab_version",
            field=models.PositiveSmallIntegerField(
                db_index=True, help_text="Of the lab that took its run, if it has one.", null=True
            ),
        ),
    ]
