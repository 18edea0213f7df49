"""What words rest on, news of withdrawn calls, and a quick way to all that is redacted."""

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import scoring.db


def record_what_was_answered(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """An included answer rests on the words that its maker read."""
    Answer, Review = (apps.get_model("reviews", name) for name in ("Answer", "Review"))
    for review in Review.objects.filter(pk__in=Answer.objects.values("link__review")):
        answers = Answer.objects.filter(link__review=review)
        wordings = {(a.about, a.key, a.by, a.text): a.wording for a in answers}
        for reply in review.fields.get("replies", []):
            said = reply["about"], reply["key"], reply["by"], reply["answer"]
            if wording := wordings.get(said):
                review.rests_on[f"replies.{reply['id']}"] = wording
        review.save(update_fields=["rests_on"])


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0010_upload_format"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bulletin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("headline", models.TextField()),
                ("lead", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="rests_on",
            field=scoring.db.ExactJSONField(
                default=dict, help_text="What each field's words were written for."
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("redacted", True)), fields=["review"], name="redacted_findings"
            ),
        ),
        migrations.AddField(
            model_name="bulletin",
            name="cause",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="reviews.publication",
            ),
        ),
        migrations.AddField(
            model_name="bulletin",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="bulletins",
                to="reviews.entry",
            ),
        ),
        migrations.RunPython(record_what_was_answered, migrations.RunPython.noop),
    ]
