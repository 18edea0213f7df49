"""Names and choices alone: no table or row changes."""

from django.db import migrations, models

QUESTIONS = {
    "overall": "Overall",
    "works": "Works",
    "safe": "Safe",
    "claims_honest": "Claims honest",
    "provenance": "Provenance",
}
VALUES = {
    "Overall": {value: value for value in ("REAL", "HALF-REAL", "VAPOR", "UNPROVEN")},
    "Each of the four": {v: v.title() for v in ("yes", "mixed", "no", "unverified", "unproven")},
}


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_search_and_locks")]

    operations = [
        migrations.AlterModelTable("run", "reviews_run"),
        migrations.RenameModel("Run", "AuditRun"),
        migrations.AlterField(
            "verdict", "key", models.CharField("question", max_length=80, choices=QUESTIONS)
        ),
        migrations.AlterField(
            "verdict", "verdict", models.CharField(max_length=10, choices=VALUES, blank=True)
        ),
    ]
