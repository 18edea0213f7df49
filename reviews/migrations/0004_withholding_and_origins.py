"""Withheld versions, reset links that can end, and what imports and retests remember."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import scoring.db


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0003_names_and_choices"),
    ]

    operations = [
        migrations.AddField(
            model_name="claim",
            name="mended",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="finding",
            name="mended",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="review",
            name="about",
            field=scoring.db.ExactJSONField(
                default=dict, help_text="Derived: what its snapshot says of the tool."
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="repository",
            field=models.TextField(blank=True, db_index=True, help_text="Spelt in one way."),
        ),
        migrations.AddField(
            model_name="review",
            name="started_as",
            field=models.CharField(blank=True, help_text="The hash of the request.", max_length=64),
        ),
        migrations.AddField(
            model_name="upload",
            name="commit",
            field=models.CharField(
                blank=True, help_text="Set when the review moves on.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="reset_link_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="reset_salt",
            field=models.CharField(
                blank=True,
                help_text="A new one ends this person's password reset links.",
                max_length=32,
            ),
        ),
        migrations.CreateModel(
            name="Withholding",
            fields=[
                (
                    "publication",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="withholding",
                        serialize=False,
                        to="reviews.publication",
                    ),
                ),
                ("reason", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("reason", ""), _negated=True),
                        name="withholding_has_a_reason",
                    )
                ],
            },
        ),
        scoring.db.forbid_updates("reviews_withholding"),
    ]
